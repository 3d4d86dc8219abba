"""The command line in real pipes, terminals and shells."""

import contextlib
import os
import pty
import select
import subprocess

import pytest
import yaml

from harness.product import program
from labkit.lab import ROOT


@pytest.fixture
def shell_env(product, workdir):
    """An environment with the product on the PATH, under each of its names."""
    folder = workdir / "bin"
    folder.mkdir()
    for name in "kafka-retention", "kubectl-kafka_retention", "kubectl_complete-kafka_retention":
        (folder / name).symlink_to(program())
    return product.env | {"PATH": f"{folder}:{product.env['PATH']}", "TERM": "xterm"}


def capture(env, *command):
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


@contextlib.contextmanager
def on_terminal(env, *command, cwd=None):
    """Yields a function that types keys, and reads the screen until some text shows."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    child = subprocess.Popen(["setsid", "--ctty", *command], env=env, cwd=cwd, **streams)

    def expect(text, keys=""):
        os.write(ours, keys.encode())
        screen = b""
        while text.encode() not in screen:
            assert select.select([ours], [], [], 60)[0], f"no {text!r} in {screen!r}"
            screen += os.read(ours, 4096)
        return screen.decode()

    try:
        yield expect
    finally:
        child.kill()
        child.wait()
        os.close(ours)
        os.close(theirs)


def test_version_in_each_format(product):
    versions = product.json("version")
    assert yaml.safe_load(product.run("version", "-oyaml").stdout) == versions
    assert product.run("--version").stdout == f"kafka-retention {versions['version']}\n"


def test_as_a_kubectl_plugin(shell_env):
    shown = capture(shell_env, "kubectl", "kafka-retention", "version", "--help")
    assert "\n  kubectl kafka-retention version [flags]\n" in shown
    offers = capture(shell_env, "kubectl", "__complete", "kafka-retention", "version", "-o", "y")
    assert offers == "yaml\n:4\n"


def test_printed_acls_say_when_their_user_is_a_guess(product):
    def script(example, *flags):
        path = ROOT / f"examples/{example}.yaml"
        return product.run("doctor", "-f", path, "--print-acls", *flags).stdout

    assert "User:kafka-login is a guess" in script("managed")
    assert "guess" not in script("managed", "--principal", "alice") + script("bitnami")


def test_a_failed_write_is_an_error(product):
    def write_to(output):
        command = [program(), "version"]
        done = subprocess.run(command, env=product.env, stdout=output, stderr=subprocess.PIPE)
        return done.returncode, done.stderr.decode()

    with open("/dev/full", "w") as full:
        message = "error: cannot write to standard output: No space left on device\n"
        assert write_to(full) == (1, message)
    reader, writer = os.pipe()
    os.close(reader)
    assert write_to(writer) == (1, "")
    os.close(writer)


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_is_for_terminals_only(shell_env, env, coloured):
    with on_terminal(shell_env | env, "kafka-retention", "help") as expect:
        assert ("\x1b[" in expect("Exit codes")) == coloured
    assert "\x1b" not in capture(shell_env | env, "kafka-retention", "help")


SHELLS = {
    "bash": (["bash", "--norc", "-i"], ""),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -u -D; "),
}


COMPLETIONS = [
    ("vers\t", "version"),
    ("help compl\t", "help completion"),
    ("completion z\t", "completion zsh"),
    ("version --out\tj\t", "version --output json"),
    ("version --output=y\t", "version --output=yaml"),
    ("-o=json  version --he\t", "-o=json version --help"),
    ("controller --kubeconfig uni\t", "controller --kubeconfig unique-config"),
    ("controller --kubeconfig=uni\t", "controller --kubeconfig=unique-config"),
]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell_env, workdir, shell):
    command, setup = SHELLS[shell]
    (workdir / "unique-config").touch()
    with on_terminal(shell_env, *command, cwd=workdir) as expect:
        expect("ready-2", f"{setup}source <({program()} completion {shell}); PS1=ready-$((2))\n")
        for typed, completed in COMPLETIONS:
            # Ctrl-A and Ctrl-E turn the completed line into the arguments of echo.
            screen = expect("3-end", f"kafka-retention {typed}\x01echo $((2)): \x05 $((3))-end\n")
            assert f"2: kafka-retention {completed} 3-end" in screen
            if "ready-2" not in screen.partition("3-end")[2]:
                expect("ready-2")
