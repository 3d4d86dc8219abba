"""Waiting for conditions."""

import time
from collections.abc import Callable


def eventually[T](
    check: Callable[[], T | None],
    timeout: float = 60,
    *,
    interval: float = 0.1,
    what: str = "",
    retry_on: tuple[type[Exception], ...] = (AssertionError, LookupError),
) -> T:
    """Calls `check` until it returns something true, and returns that.

    A failed assertion or a missing key counts as "not yet". A check made of assertions must end
    with `return True`.
    """
    started = time.monotonic()
    deadline = started + timeout
    while True:
        result, error = None, None
        try:
            if result := check():
                return result
        except retry_on as caught:
            error = caught
        if time.monotonic() > deadline:
            last = f"{error!r}" if error else f"{result!r}"
            raise AssertionError(
                f"waited {timeout} s for {what or _describe(check)}; last result: {last}"
            ) from error
        # A long wait asks less often, since the servers share their cores with the test.
        time.sleep(max(interval, min(interval * 3, (time.monotonic() - started) / 5, 0.3)))


def consistently(
    check: Callable[[], object], duration: float = 2, *, interval: float = 0.1, what: str = ""
) -> None:
    """Asserts that `check` returns something true throughout `duration` seconds."""
    deadline = time.monotonic() + duration
    while True:
        result = check()
        assert result, f"{what or _describe(check)} stopped holding: {result!r}"
        if time.monotonic() > deadline:
            return
        time.sleep(interval)


def _describe(check: Callable[[], object]) -> str:
    code = getattr(check, "__code__", None)
    return f"the check at {code.co_filename}:{code.co_firstlineno}" if code else repr(check)
