"""Ending tidily when the system asks the process to stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_TERMINATING = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Make a request to terminate unwind the stack, so that drafts are deleted."""
    handled = [one for one in _TERMINATING if signal.getsignal(one) is signal.SIG_DFL]

    def leave(number: int, frame: object) -> NoReturn:
        # A second signal must not interrupt the cleaning up.
        for one in handled:
            signal.signal(one, signal.SIG_IGN)
        raise SystemExit(128 + number)

    for one in handled:
        signal.signal(one, leave)
    try:
        yield
    finally:
        for one in handled:
            signal.signal(one, signal.SIG_DFL)
