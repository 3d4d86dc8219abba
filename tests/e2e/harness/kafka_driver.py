"""Talks to tests/drivers/kafka_client.c, which keeps one client for all its calls."""

import json
import subprocess
import tempfile

from harness.product import assert_no_sanitizer_report, clean_environment, program

EARLIEST, LATEST = -2, -1


class KafkaDriver:
    def __init__(self, properties, *files, env=None):
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115 (closed by __exit__)
        self.process = subprocess.Popen(
            [program("kafka_client"), *files, *(f"{k}={v}" for k, v in properties.items())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=clean_environment() | (env or {}),
            text=True,
        )

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def attempt(self, call, items=None, **options):
        """The whole reply: `results`, the call's `error`, and counts of `reads` and `writes`."""
        request = {"call": call, **options} | ({} if items is None else {"items": items})
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, self.log()
        return json.loads(line)

    def __call__(self, call, items=None, **options):
        """Each item's answer, or its error as a string."""
        reply = self.attempt(call, items, **options)
        assert reply["error"] is None, reply
        return reply["results"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
        assert_no_sanitizer_report(self.log())
        assert self.process.returncode == 0, self.log()
        self._log.close()
