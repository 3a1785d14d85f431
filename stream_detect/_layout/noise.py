"""Noise before text: a telnet negotiation, or what a serial port picks up as a device starts.

Binary files have text in them too, but seldom a whole line of it before their first padded integer,
and seldom a long run of it so near their start.
"""

from stream_detect._encodings.patterns import compiled
from stream_detect._layout import costs
from stream_detect._settings import Settings

#: Bytes. Data with no text starting by here is binary.
LONGEST_NOISE = 512
#: Bytes without a control that count as text where no line of ASCII shows it sooner.
_LONG_RUN = 1024
#: Bytes of a run that are looked at to find where its text starts.
_RUN_START = 96
#: Nats by which high bytes after noise must be likelier text than more noise.
_TEXT_AFTER_NOISE = 8
#: Nats by which a first line must be likelier text than random bytes.
_LINE_BEFORE_NOISE = 16

OPTION_LENGTH = 3
#: Echo, suppress go-ahead, terminal type, window size and line mode.
COMMON_OPTIONS = b"\x01\x03\x18\x1f\x22"
_OPTION = rb"\xff[\xfb-\xfe][\0-\x2f]"
_TELNET = rb"(?s)%b(?:%b|\xff\xfa.{1,64}?\xff\xf0|\xff[\xf1-\xf9])*+" % (_OPTION, _OPTION)
_CUT_COMMAND = rb"(?s)(?:\xff(?:[\xfb-\xfe]|\xfa.{0,65})?)?\Z"
#: Free of odd controls and NULs.
_RUN = rb"[\a-\r\x0f\x1a\x1b -~\x80-\xff]+"
_LINE = rb"[A-Za-z]{3}[ -~]{7,80}?[\r\n]|[ -~]{16}[\r\n]"
_FIRST_LINE = rb"[\t -~\x80-\xff]{4,62}\r?\n"
#: The last few bytes of noise, between its last control and a line end.
_STUB = rb"(?=[ -~]{0,2}[\x80-\xff])[^\r\n]{1,3}(?=[\r\n])"
_LINE_END = rb"\r?\n"
_WORDS = rb"[ -~\t\r\n\x1b]{6,}"
_WORD = rb"[A-Za-z][a-z]{3}|[A-Z]{4}|[ -~]{12}|\w\w\r\n"


def telnet_length(head: bytes) -> int:
    """The length of the telnet commands that `head` starts with."""
    match = compiled(_TELNET).match(head, 0, LONGEST_NOISE)
    return match.end() if match else 0


def starts_with_option(data: bytes) -> bool:
    return compiled(_OPTION).match(data) is not None


def may_be_command(rest: bytes) -> bool:
    """Whether the bytes after some telnet commands could yet grow into another."""
    return compiled(_CUT_COMMAND).match(rest) is not None


def text_start(head: bytes, force: bool, settings: Settings) -> int | None:
    """Where text starts after noise. With `force`, a short text at the end of `head` will do."""
    if _opens_with_line(head, settings):
        return 0
    for match in compiled(_RUN).finditer(head):
        start = match.start()
        if start >= LONGEST_NOISE:
            break
        run = match[0][:_LONG_RUN]
        if head.find(b"\0\0", 0, start) < 0 and (line := compiled(_LINE).search(run)):
            run = run[: line.end()]
        elif len(run) < _LONG_RUN:
            is_last = force and match.end() == len(head)
            if not is_last or len(run) < head.count(0):
                continue
        if (offset := _text_offset(run[:_RUN_START], settings)) is not None:
            return start + offset
    return None


def _opens_with_line(head: bytes, settings: Settings) -> bool:
    """Whether a line of text comes before any noise. Its ASCII counts as evidence too."""
    line = compiled(_FIRST_LINE).match(head)
    if not line:
        return False
    return costs.as_eight_bit(line[0], settings) + _LINE_BEFORE_NOISE < costs.as_random(line[0])


def is_endless(head: bytes) -> bool:
    """Whether it is too late for text to start, given that `text_start` found none."""
    run = compiled(_RUN).match(head, LONGEST_NOISE - 1)
    return len(head) >= LONGEST_NOISE and not (run and run.end() == len(head))


def _text_offset(run: bytes, settings: Settings) -> int | None:
    """Where the text starts in a run whose first high bytes may still be noise."""
    offset = _first_text(run, settings)
    end = compiled(_LINE_END).search(run)
    if end is None or (offset is not None and offset <= end.start() and not _is_stub(run)):
        return offset
    # Text that starts on a line of its own keeps its first word, whatever letters that has.
    return offset if _first_text(run[end.end() :], settings) is None else end.start()


def _is_stub(run: bytes) -> bool:
    return compiled(_STUB).match(run) is not None


def _first_text(run: bytes, settings: Settings) -> int | None:
    stretches = compiled(_WORDS).finditer(run)
    words = next((match for match in stretches if compiled(_WORD).search(match[0])), None)
    lead = run[: words.start()] if words else run
    if words and lead.isascii():
        return 0
    if not words:
        # The window may end inside a character.
        tail = lead.decode(errors="replace").rstrip("\ufffd").rpartition("\ufffd")[2].encode()
        if len(tail) > len(lead) // 2 and is_text(tail, settings):
            return lead.rindex(tail)
    if is_text(run, settings):
        return 0
    return len(lead) if words else None


def is_text(run: bytes, settings: Settings) -> bool:
    """Whether its high bytes are clearly letters."""
    return costs.as_eight_bit(run, settings) + _TEXT_AFTER_NOISE < costs.as_noisy_text(run)
