"""Talks to tests/drivers/k8s_api.c, which holds one API client for as long as it runs."""

import json
import subprocess

from harness.product import assert_no_sanitizer_report, program


class Refused(Exception):
    """Reads "KIND: MESSAGE"."""


class ApiDriver:
    def __init__(self, product, env):
        self.log = product.directory / "k8s_api.log"
        env = {name: str(value) for name, value in (product.env | env).items() if value is not None}
        with self.log.open("a") as errors:
            self.process = subprocess.Popen(
                [program("k8s_api")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=env,
                text=True,
            )

    def send(self, verb, name=None, **fields):
        print(
            json.dumps({"verb": verb, "name": name, **fields}), file=self.process.stdin, flush=True
        )

    def receive(self):
        answer = json.loads(self.process.stdout.readline())
        if "error" in answer:
            raise Refused(f"{answer['kind']}: {answer['error']}")
        return answer["result"]

    def __call__(self, verb, name=None, **fields):
        self.send(verb, name, **fields)
        return self.receive()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
        self.process.communicate(timeout=60)
        assert_no_sanitizer_report(self.log.read_text())
        assert failure or self.process.returncode == 0
