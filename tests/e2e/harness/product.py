"""Runs the binary under test, and fails the test on any sanitizer report."""

import itertools
import json
import os
import re
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from labkit.lab import ROOT
from labkit.ports import free_port
from labkit.process import Process

BINARY = Path(os.environ.get("KAFKA_RETENTION_BIN", ROOT / "build/kafka-retention"))
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|:\d+: runtime error: ")
SANITIZER_ENV = {
    "ASAN_OPTIONS": "exitcode=97:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "exitcode=97:halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"exitcode=97:halt_on_error=1:suppressions='{ROOT}/tests/tsan.supp'",
}
# For a test that gives no --listen: the default is a fixed port on every interface.
ON_LOOPBACK = {"KAFKA_RETENTION_LISTEN": "127.0.0.1:0"}


def program(driver=None):
    return BINARY.parent / "tests" / driver if driver else BINARY


def clean_environment():
    """Nothing of the developer's own clusters, settings or proxies may reach the product."""
    kept = ("PATH", "JAVA_HOME", "PYTHONPATH", "LANG", *SANITIZER_ENV)
    env = SANITIZER_ENV | {name: os.environ[name] for name in kept if name in os.environ}
    return env | {"PATH": f"{BINARY.parent}:{env['PATH']}"}


def assert_no_sanitizer_report(text):
    assert not SANITIZER_REPORT.search(text), f"sanitizer report:\n{text[-8000:]}"


def http_get(port, path):
    """Returns the status and the body; the status is 0 if nothing answers."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=10) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError as error:
        return 0, str(error)


class Running(Process):
    """The product in the background. `output()` is its stderr."""

    port = None
    end_expected = False

    def logs(self, **fields):
        """The JSON log lines so far that have these fields."""
        complete = self.output().split("\n")[:-1]
        lines = [json.loads(line) for line in complete if line.startswith("{")]
        return [line for line in lines if fields.items() <= line.items()]

    def wait_log(self, text="", timeout=60, **fields):
        """Waits for a log line that has these fields and `text` in any value, and returns it."""

        def matches():
            return [
                line
                for line in self.logs(**fields)
                if any(text in str(value) for value in line.values())
            ]

        self.wait_until(matches, timeout)
        return matches()[0]

    def get(self, path):
        return http_get(self.port, path)

    def wait_ready(self, timeout=60):
        self.wait_until(lambda: self.get("/readyz")[0] == 200, timeout)
        return self

    def wait(self, timeout=60):
        """Waits for it to end by itself. The exit code is then the test's to check."""
        self.end_expected = True
        return super().wait(timeout)

    def kill(self):
        self.end_expected = True
        return super().kill()

    def stop(self, timeout=30):
        code = super().stop(timeout)
        assert code == 0, f"exit code {code} on SIGTERM:\n{self.tail()}"
        return code


class Product:
    def __init__(self, directory, env):
        self.directory = directory
        self.env = clean_environment() | {"HOME": str(directory)} | ON_LOOPBACK | env
        self.started = []
        self._serial = itertools.count()

    def _environment(self, env):
        return {k: str(v) for k, v in (self.env | (env or {})).items() if v is not None}

    def run(self, *arguments, stdin="", env=None, check=True, timeout=120, driver=None):
        """Runs a command to its end. In `env`, None removes a variable.

        `driver` names a program of tests/drivers/ to run in place of the product.
        """
        done = subprocess.run(
            [program(driver), *map(str, arguments)],
            input=stdin,
            env=self._environment(env),
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert_no_sanitizer_report(done.stderr)
        assert done.returncode >= 0, f"ended by signal {-done.returncode}:\n{done.stderr}"
        if check:
            assert done.returncode == 0, f"exit code {done.returncode}:\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        """Runs a command with `-o json`, and parses what it prints."""
        return json.loads(self.run(*arguments, "-o", "json", **options).stdout)

    def plan_topics(self, document, *flags, **options):
        """What `plan` would do to each topic under this policy, by name."""
        made = self.json("plan", "-f", "-", *flags, stdin=json.dumps(document), **options)
        return {topic["name"]: topic for topic in made["topics"]}

    def start(self, *arguments, env=None, listen=False, driver=None):
        """Starts a command. With `listen`, adds --listen on a free port, for `get`."""
        port = free_port() if listen else None
        flags = ["--listen", f"127.0.0.1:{port}"] if listen else []
        log = self.directory / f"{program(driver).name}-{next(self._serial)}.log"
        command = [program(driver), *map(str, arguments), *flags]
        running = Running(command, log, self._environment(env), log.with_suffix(".out"))
        running.port = port
        self.started.append(running)
        return running

    def close(self):
        """Stops what still runs. Each must exit cleanly, unless the test ended or awaited it."""
        try:
            for running in reversed(self.started):
                if running.running or not running.end_expected:
                    running.stop()
        finally:
            for running in self.started:
                running.kill()
        for running in self.started:
            assert_no_sanitizer_report(running.output())
