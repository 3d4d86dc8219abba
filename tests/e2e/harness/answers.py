"""Turns a broker's answer into a failure, by the message specs that ship in Kafka's own jar."""

import functools
import io
import json
import os
import re
import zipfile
from pathlib import Path

from harness.front import API_VERSIONS

UNKNOWN_SERVER_ERROR = -1
SIZES = {"bool": 1, "int8": 1, "int16": 2, "uint16": 2, "int32": 4, "int64": 8, "uuid": 16}


@functools.cache
def _specs():
    jar = min(Path(os.environ["KAFKA_HOME"], "libs").glob("kafka-clients-*[0-9].jar"))
    with zipfile.ZipFile(jar) as archive:
        names = [name for name in archive.namelist() if name.endswith("Response.json")]
        texts = [re.sub(r"(?m)^\s*//.*", "", archive.read(name).decode()) for name in names]
    return {spec["apiKey"]: spec for spec in map(json.loads, texts)}


def request_name(key):
    return _specs()[key]["name"].removesuffix("Response")


def _covers(versions, version):
    """`versions` is "none", "3", "3+" or "3-5"."""
    if versions == "none":
        return False
    first, _, last = versions.removesuffix("+").partition("-")
    return int(first) <= version and (versions.endswith("+") or version <= int(last or first))


class _Rewriter(io.BytesIO):
    def __init__(self, key, version, answer, code):
        super().__init__(answer)
        self.spec, self.version, self.code = _specs()[key], version, code
        self.flexible = _covers(self.spec["flexibleVersions"], version)
        self.shared = {item["name"]: item["fields"] for item in self.spec.get("commonStructs", [])}

    def varint(self):
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def length(self, size):
        """Returns the length, and the bytes that gave it."""
        start = self.tell()
        length = (
            self.varint() - 1 if self.flexible else int.from_bytes(self.read(size), signed=True)
        )
        return max(length, 0), self.getvalue()[start : self.tell()]

    def tags(self):
        for _ in range(self.varint() if self.flexible else 0):
            self.varint()
            self.read(self.varint())
        return b"\0" * self.flexible

    def value(self, kind, field):
        if kind.startswith("[]"):
            count, prefix = self.length(4)
            item = field | {"nullableVersions": "none"}
            return prefix + b"".join(self.value(kind[2:], item) for _ in range(count))
        if kind in SIZES:
            return self.read(SIZES[kind])
        if kind in ("string", "bytes", "records"):
            count, prefix = self.length(2 if kind == "string" else 4)
            return prefix + self.read(count)
        mark = self.read(_covers(field.get("nullableVersions", "none"), self.version))
        return (
            mark
            if mark == b"\xff"
            else mark + self.struct(field.get("fields") or self.shared[kind])
        )

    def struct(self, fields):
        fields = [f for f in fields if _covers(f["versions"], self.version) and "tag" not in f]
        values = [self.value(field["type"], field) for field in fields]
        if any(field["name"] == "ErrorCode" for field in fields):
            values = map(self.blank, fields, values, strict=True)
        return b"".join(values) + self.tags()

    def blank(self, field, value):
        if field["name"] == "ErrorCode":
            return self.code.to_bytes(2, signed=True)
        if field["type"].startswith("[]"):
            return b"\1" if self.flexible else bytes(4)
        return b"\xff" * 8 if field["type"] == "int64" else value


def failed(key, version, answer, code=UNKNOWN_SERVER_ERROR):
    """Each part that can carry an error gets `code`, and loses its lists and offsets."""
    reader = _Rewriter(key, version, answer, code)
    header = reader.read(4) + (b"" if key == API_VERSIONS else reader.tags())
    body = reader.struct(reader.spec["fields"])
    assert not reader.read(), f"bytes are left in an answer to {request_name(key)}"
    return header + body
