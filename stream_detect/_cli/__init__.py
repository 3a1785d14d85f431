"""The `stream-detect` command. Each subcommand is a module with `add_arguments` and `run`."""

import io
import os
import sys
from collections.abc import Sequence

from stream_detect._cli.arguments import parse
from stream_detect._cli.reports import Reporter
from stream_detect._errors import ModelError

# What a shell reports for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments, hints = parse(argv)
    reporter = Reporter()
    if not sys.stdout:
        reporter.fail("standard output", "is closed")
        return 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments.run(arguments, hints, reporter)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _discard_output()
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except OSError as error:
        _discard_output()
        place = getattr(arguments, "output", None) or error.filename or "standard output"
        reporter.fail(place, error)
    except ModelError as error:
        reporter.fail("cannot go on", error)
    return int(reporter.failed)


def _discard_output() -> None:
    """Keep the interpreter's last flush from failing, or blocking, all over again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
