"""What a story shows."""

import os
import sys
import time

from labkit.kube import Kube

FRAME_SECONDS_IN_A_PIPE = 15


def paint(text: str, code: int) -> str:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\033[{code}m{text}\033[0m" if colour else text


def say(text: str) -> None:
    print(paint(f"\n==> {text}", 1), flush=True)


def kubectl(kube: Kube, *arguments: str, stdin: str = "") -> None:
    print(paint(f"$ kubectl {' '.join(arguments)}", 2))
    print(stdin + kube.kubectl(*arguments, stdin=stdin).stdout, end="", flush=True)


def bar(part: float, width: int, marks: dict[float, str] | None = None) -> str:
    cells = ["#" if index < round(part * width) else "." for index in range(width)]
    for at, symbol in (marks or {}).items():
        cells[min(int(at * width), width - 1)] = symbol
    return f"[{''.join(cells)}]"


class LiveView:
    """Redraws in place on a terminal. In a pipe it prints a frame now and then."""

    def __init__(self) -> None:
        self._height = 0
        self._printed = -float("inf")

    def draw(self, lines: list[str]) -> None:
        if sys.stdout.isatty():
            up = f"\033[{self._height}A" if self._height else ""
            print(up + "".join(f"{line}\033[K\n" for line in lines), end="", flush=True)
            self._height = len(lines)
        elif time.monotonic() - self._printed >= FRAME_SECONDS_IN_A_PIPE:
            self._printed = time.monotonic()
            print("\n".join([*lines, ""]), flush=True)
