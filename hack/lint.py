"""Checks the format and runs the linters, on the whole tree or on the given files."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import layers

ROOT = Path(__file__).resolve().parent.parent


def all_files() -> list[Path]:
    found: list[Path] = []
    for folder, children, names in ROOT.walk():
        children[:] = [
            child
            for child in children
            if child == ".ci" or not re.fullmatch(r"\..*|build.*|dist|__pycache__", child)
        ]
        paths = [folder / name for name in names]
        found += [path.relative_to(ROOT) for path in paths if not path.is_symlink()]
    return sorted(found)


def is_shell(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb"#!.*\b(ba)?sh\b", file.readline(80)) is not None


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(f"--- {command[0]}\n{done.stdout}", flush=True)
    return done.returncode == 0


def command(program: str, files: list[Path]) -> list[list[str]]:
    """The command as a list of one, or of none if it would have no files."""
    return [[*program.split(), *map(str, files)]] if files else []


def tidy_commands(sources: list[Path]) -> list[list[str]]:
    if not sources:
        return []
    # This brings compile_commands.json up to date, and compiles nothing.
    subprocess.run(["hack/build", "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    tools = Path(os.environ["TOOLS"])
    sysroot = next(tools.glob("*-conda-linux-gnu/sysroot"))
    # clang-tools comes without the compiler's own headers (stddef.h and the like).
    builtin = next(tools.glob("lib/clang/*/include"), None) or next(
        tools.glob("lib/gcc/*/*/include")
    )
    flags = [f"--sysroot={sysroot}", f"-isystem{builtin}", f"-isystem{tools}/include"]
    flags += ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    tidy = ["clang-tidy", "--quiet", "-p", "build", *(f"--extra-arg={flag}" for flag in flags)]
    largest_first = sorted(sources, key=lambda path: -path.stat().st_size)
    return [[*tidy, str(source)] for source in largest_first]


def main() -> int:
    parser = argparse.ArgumentParser(prog="hack/lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="format the files first")
    parser.add_argument("files", nargs="*", type=Path, help="files or folders")
    arguments = parser.parse_args()
    for path in arguments.files:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not in the repository")
    chosen = [path.resolve() for path in arguments.files] or [ROOT]
    os.chdir(ROOT)
    files = [path for path in all_files() if any(map((ROOT / path).is_relative_to, chosen))]
    c_files = [path for path in files if path.suffix in (".c", ".h")]
    python_files = [path for path in files if path.suffix == ".py"]

    if arguments.fix:
        for fix in (
            command("clang-format -i", c_files)
            + command("ruff check --fix-only --quiet", python_files)
            + command("ruff format --quiet", python_files)
        ):
            passes(fix)

    faults = [fault for path in c_files for fault in layers.faults(path, path.read_text())]
    if c_files:  # a circle through one file may pass through any other
        product = [path for path in all_files() if path.parts[0] not in ("tests", "hack")]
        faults += layers.circles(
            {path: path.read_text() for path in product if path.suffix in (".c", ".h")}
        )
    for fault in faults:
        print(fault)
    checks = (
        command("mypy", [path for path in python_files if not path.is_relative_to("tests/e2e")])
        + command("clang-format --dry-run --Werror", c_files)
        + command("shellcheck --external-sources", list(filter(is_shell, files)))
        + command("ruff check --output-format=concise", python_files)
        + command("ruff format --check", python_files)
        + tidy_commands([path for path in c_files if path.suffix == ".c"])
    )
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = len(faults) + list(pool.map(passes, checks)).count(False)
    print(f"==> Lint: {failures} failed" if failures else "==> Lint passed", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
