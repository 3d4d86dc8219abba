"""Packs build/kafka-retention with the libraries that it loads, as an archive or an OCI image.

The same binary and tools always give the same bytes.
"""

import argparse
import gzip
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ["TOOLS"])
NAME = "kafka-retention"
USER = 65532
MOST_IMAGE_BYTES = 15_000_000
OCI = "application/vnd.oci.image"

CA_FILE = "/etc/ssl/certs/ca-certificates.crt"
# conda writes its prefix into libraries. Left there, they would trust the certificates and load the
# modules of whoever owns that path on another machine. The host's openssl.cnf is no better, since
# it is written for the host's OpenSSL. So all but the CA store goes to a folder of our own.
RELOCATIONS = [
    (f"{TOOLS}/ssl/cacert.pem", CA_FILE),
    (f"{TOOLS}/ssl/cert.pem", CA_FILE),
    (f"{TOOLS}/ssl/certs", "/etc/ssl/certs"),
    (str(TOOLS), f"/etc/{NAME}"),
]
# glibc opens these by name, so nothing lists them as needed.
RESOLVERS = ["libnss_files.so.2", "libnss_dns.so.2"]
ETC = {
    "passwd": f"nonroot:x:{USER}:{USER}::/:/sbin/nologin\n",
    "group": f"nonroot:x:{USER}:\n",
    "nsswitch.conf": "hosts: files dns\n",
}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries(names: list[str], folders: list[Path]) -> dict[str, Path]:
    """Those libraries and all that they need, by the first of the folders that has each."""
    found: dict[str, Path] = {}
    while names:
        if (name := names.pop()) not in found:
            paths = [folder / name for folder in folders if (folder / name).exists()]
            if not paths:
                raise SystemExit(f"error: {name} is needed, and is not in {TOOLS}")
            found[name] = paths[0]
            names += run("patchelf", "--print-needed", paths[0]).split()
    return found


def build_stand_ins() -> Path:
    """A folder with our own small libraries, which take the place of large ones."""
    folder = ROOT / "build/stand-ins"
    folder.mkdir(exist_ok=True)
    name = "libpsl.so.5"
    source = ROOT / "hack/no_public_suffixes.c"
    run("gcc", "-shared", "-fPIC", "-Os", f"-Wl,-soname,{name}", source, "-o", folder / name)
    return folder


def relocate(path: Path, search_path: str) -> None:
    run("strip", "--strip-unneeded", path)
    run("patchelf", "--set-rpath", search_path, path)

    def shorten(match: re.Match[bytes]) -> bytes:
        text = match[0]
        for old, new in RELOCATIONS:
            text = text.replace(os.fsencode(old), new.encode())
        return text.ljust(len(match[0]), b"\0")

    path.write_bytes(re.sub(re.escape(bytes(TOOLS)) + rb"[^\0]*", shorten, path.read_bytes()))


def copy(source: Path, target: Path, mode: int = 0o755) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)
    return target


def write_notices(folder: Path, files: list[Path]) -> None:
    """Names the package behind each file, with its licence's text if conda's cache has that."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {os.path.relpath(path.resolve(), TOOLS.resolve()) for path in files}
    lines = []
    for record in sorted(TOOLS.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if wanted.intersection(package["files"]):
            lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
            texts = Path(package["link"]["source"], "info/licenses")
            for text in filter(Path.is_file, texts.rglob("*")):
                copy(text, folder / package["name"] / text.relative_to(texts), 0o644)
    (folder / "THIRD-PARTY").write_text("".join(lines))
    for text in ROOT.glob("LICENSE"):
        copy(text, folder / text.name, 0o644)


def stage(root: Path, *, whole_system: bool) -> None:
    """Fills `root` as a prefix, for a host with glibc 2.28 or later, or as a whole file system."""
    prefix = root / "usr" if whole_system else root
    run("cmake", "--install", ROOT / "build", "--prefix", prefix)
    binary = prefix / "bin" / NAME
    glibc = next(TOOLS.glob("*-conda-linux-gnu/sysroot/lib64"))
    needed = run("patchelf", "--print-needed", binary).split()
    found = libraries(needed + RESOLVERS, [build_stand_ins(), glibc, TOOLS / "lib"])
    own = {name: path for name, path in found.items() if path.parent != glibc}
    # The image names its folder outright, because $ORIGIN needs /proc.
    folder = f"/usr/lib/{NAME}" if whole_system else f"$ORIGIN/../lib/{NAME}"
    relocate(binary, folder)
    for name, path in own.items():
        relocate(copy(path, prefix / "lib" / NAME / name), folder if whole_system else "$ORIGIN")
    bundled = list(own.values())
    if whole_system:
        for name in found.keys() - own.keys():
            run("strip", "--strip-debug", copy(found[name], root / "lib64" / name))
        loader = Path(run("patchelf", "--print-interpreter", binary).strip())
        if not (root / loader.relative_to("/")).exists():
            copy(glibc / loader.name, root / loader.relative_to("/"))
        bundled = [*found.values(), TOOLS / "ssl/cacert.pem"]
        copy(TOOLS / "ssl/cacert.pem", root / CA_FILE.lstrip("/"), 0o644)
        for name, text in ETC.items():
            (root / "etc" / name).write_text(text)
    write_notices(prefix / "share/doc" / NAME, bundled)


def tar(folder: Path, top: str = "") -> bytes:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
        entry.mtime = entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    data = BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, Path(top, path.name), filter=anonymous)
    return data.getvalue()


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def image(layer: bytes, version: str, layout: Path) -> bytes:
    """An OCI layout, with the manifest.json that `docker load` and `crane push` look for."""

    def blob(kind: str, content: object) -> dict[str, object]:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (layout / "blobs" / digest(data).replace(":", "/")).write_bytes(data)
        return {"mediaType": f"{OCI}.{kind}", "digest": digest(data), "size": len(data)}

    def path(descriptor: dict[str, object]) -> str:
        return f"blobs/{descriptor['digest']}".replace(":", "/")

    (layout / "blobs/sha256").mkdir(parents=True)
    compressed = gzip.compress(layer, 6, mtime=0)
    if len(compressed) > MOST_IMAGE_BYTES:
        raise SystemExit(f"error: the image has {len(compressed)} bytes, over {MOST_IMAGE_BYTES}")
    settings = {
        "Entrypoint": [f"/usr/bin/{NAME}"],
        "Env": ["PATH=/usr/bin"],
        "User": f"{USER}:{USER}",
        "Labels": {"org.opencontainers.image.version": version},
    }
    config = blob(
        "config.v1+json",
        {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "os": "linux",
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
        },
    )
    files = blob("layer.v1.tar+gzip", compressed)
    head = {"schemaVersion": 2, "mediaType": f"{OCI}.manifest.v1+json"}
    manifest = blob("manifest.v1+json", head | {"config": config, "layers": [files]})
    tag = f"{NAME}:{version}"
    manifest["annotations"] = {
        "org.opencontainers.image.ref.name": version,
        "io.containerd.image.name": f"docker.io/library/{tag}",  # how containerd spells the tag
    }
    documents: dict[str, object] = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": {"schemaVersion": 2, "manifests": [manifest]},
        "manifest.json": [{"Config": path(config), "RepoTags": [tag], "Layers": [path(files)]}],
    }
    for name, document in documents.items():
        (layout / name).write_text(json.dumps(document))
    return tar(layout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["archive", "image"])
    parser.add_argument("--stage", type=Path, metavar="DIR", help="only put the files into DIR")
    arguments = parser.parse_args()
    is_image = arguments.kind == "image"
    if arguments.stage:
        stage(arguments.stage.resolve(), whole_system=is_image)
        return
    version = json.loads(run(ROOT / "build" / NAME, "version", "--output=json"))["version"]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        stage(root, whole_system=is_image)
        if is_image:
            name = f"{NAME}-{version}-image.tar"
            data = image(tar(root), version, Path(scratch, "layout"))
        else:
            name = f"{NAME}-{version}-linux-{platform.machine()}.tar.gz"
            data = gzip.compress(tar(root, f"{NAME}-{version}"), 6, mtime=0)
    (ROOT / "dist").mkdir(exist_ok=True)
    (ROOT / "dist" / name).write_bytes(data)
    print(ROOT / "dist" / name)


if __name__ == "__main__":
    main()
