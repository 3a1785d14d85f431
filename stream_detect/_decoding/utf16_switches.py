"""Where a stream goes from 8-bit text to UTF-16, and back. Each test returns None to wait."""

import re
from typing import NamedTuple

from stream_detect import _tuning
from stream_detect._decoding.buffer import CONTEXT
from stream_detect._decoding.modes import Stream
from stream_detect._model import loaded
from stream_detect._probers import binary, utf8, utf1632

LITTLE, BIG = utf1632.UTF16_FORMS
#: The bytes of a line that the model sees.
_SAMPLE = 64
_TAB, _LF = 9, 10

#: An LF beside a NUL, or else what UTF-16 hardly has: a run of one kind of byte, or a line end.
_TELLING = re.compile(
    rb"(?P<wide>\n(?:(?<=\0\n)|(?=\0)))"
    rb"|[ -~]{24}|[\x80-\xff]{16}|[ -~]\r\n|[ -~]\n(?:[ -~]\0[ -~\r]\0|\xff\xfe|\xfe\xff)"
)
#: A line's first characters, while each has a byte that looks like a line end or a tab: those of
#: the Indic scripts, and a few more such as 上. Only CRLF is no character in little-endian order.
_UNITS_WITH_LF = {
    LITTLE: re.compile(rb"(?s)(?:(?!\r\n).[\t-\r]|\n.)*+"),
    BIG: re.compile(rb"(?s)(?:(?!\r\n[^\0\r])[\t-\r].|.\n)*+"),
}
_REST_OF_LINE = {
    LITTLE: re.compile(rb"(?s)(?:..)*?\n\0"),
    BIG: re.compile(rb"(?s)(?:..)*?\0\n"),
}
_LONGEST_TELLING = 24
#: Not a row of ellipses, in which every other byte is a space.
_WORDS = re.compile(rb"(?=.{12})(?=.*[^ \n]{2})(?:[!-~\x80-\xff]*+ ){2}[ -~\t\x80-\xff]*+\n?")


class Found(NamedTuple):
    """UTF-16 in `form` starts at `start`; or, with no form, none starts before it."""

    form: str | None
    start: int


def find_utf16(stream: Stream, sign: int, searched: int) -> Found | None:
    """Look for a line of UTF-16 with a byte at `sign` that 8-bit text seldom has.

    What is before `sign` has gone out as ASCII, so the first unit may start one byte earlier.
    An earlier look found nothing up to the index `searched`.
    """
    buffer = stream.buffer
    data, stop = buffer.data, sign + stream.lookahead - 1
    is_whole = buffer.is_forced or len(data) > stop
    before = buffer.before(sign)
    line_start = sign - len(before) if len(before) < CONTEXT else None
    for match in _TELLING.finditer(data, max(sign, searched - _LONGEST_TELLING), stop):
        if not match["wide"]:
            return Found(None, max(match.start(), sign + 1))
        lf = match.start()
        form = _form_ending_at(data, lf, sign, line_start)
        is_sure = form == BIG and line_start is not None and (line_start == sign or data[sign])
        if lf + 1 == len(data) and not (is_sure or is_whole):
            return None
        if form and not is_sure and data.endswith(b"\r\0\n\0", 0, lf + 2):
            form = LITTLE
        if form:
            end = lf + 1 + (form == LITTLE)
            start = sign - (end - sign) % 2
            is_whole_line = start == line_start or (start < sign == line_start and not data[sign])
            follows_lf = start < sign and (start < buffer.floor or data[start] == _LF)
            line = data[start + 2 * follows_lf : end]
            if (is_whole_line or not follows_lf) and _is_utf16(stream, line, form, is_whole_line):
                return Found(form, start)
            return Found(None, max(buffer.last_line(sign, max(lf - 2, 0)), sign + 1))
    if not is_whole:
        return None
    return Found(None, len(data) if len(data) <= stop else sign + stream.lookahead // 2)


def _form_ending_at(data: bytes, lf: int, sign: int, line_start: int | None) -> str | None:
    """A CRLF shows where units start. A lone LF counts only if it is in step with the line."""
    is_crlf = lf > sign and data[lf - 2 : lf] == b"\r\0"
    is_odd = line_start is not None and (lf - line_start) % 2 == 1
    if is_odd and lf > sign and not data[lf - 1] and not (is_crlf and lf - 2 < sign):
        return BIG
    # A NUL that starts a line may be the second half of the line end before it.
    is_in_step = line_start is not None and (not is_odd or (line_start == sign and not data[sign]))
    return LITTLE if data[lf + 1 : lf + 2] == b"\0" and (is_crlf or is_in_step) else None


def _is_utf16(stream: Stream, line: bytes, form: str, is_whole_line: bool) -> bool:
    settings, sample = stream.settings, line[-_SAMPLE:]
    is_plain = line.isascii() and not binary.odd_controls(line)
    may_be_fields = is_plain and not line.endswith("\r\n".encode(form))
    if may_be_fields and not (is_whole_line and line.count(_LF) == 1):
        return False
    if not utf1632.text_of(line, form):
        return False
    if (
        utf1632.form_by_shape(sample, settings._replace(candidates=("utf-16",), header=form))
        == form
    ):
        return True
    if may_be_fields:
        return False
    model = loaded()
    from stream_detect._probers.opening_costs import as_narrow, as_utf16

    return as_utf16(model, sample, settings, form) < as_narrow(model, sample, settings)


def starts_eight_bit_line(stream: Stream, start: int, form: str) -> bool | None:
    """Whether a line, where UTF-16 is expected, is 8-bit text: it would have LF before any NUL."""
    buffer = stream.buffer
    data, stop = buffer.data, start + stream.lookahead
    nul = data.find(0, start, stop)
    units = _UNITS_WITH_LF[form].match(data, start, stop)
    assert units
    skipped = units.end()
    if buffer.is_forced and skipped + 1 >= len(data):
        if _is_word(units[0], form):
            return False
        skipped = start
    if nul < 0 and skipped + 1 >= len(data) < stop and not buffer.is_forced:
        return None
    lf = data.find(_LF, skipped, stop if nul < 0 else nul)
    if lf < 0 <= nul:
        return False
    line = data[start : lf + 1 or stop]
    if binary.odd_controls(line):
        return False
    if (line.endswith(b"\r\n") and len(line) != 3) or (lf >= 0 and _is_plainly_text(line)):
        return True
    end = lf + 2 if lf >= 0 else stop
    if end > len(data) and not buffer.is_forced:
        return None
    if lf < 0 and len(line) < _SAMPLE // 4 and not buffer.is_forced:
        return False
    if form == LITTLE and lf >= 0 and (lf - start) % 2 == 0 and data[lf + 1 : end] == b"\0":
        return False
    if len(line) < 2 and lf < 0:
        return False if buffer.is_final else None
    sample = data[start : min(end, start + _SAMPLE)]
    if lf + 1 == len(data) and form == LITTLE and len(line) % 2 and not buffer.is_final:
        # A flush has come after what may be half of a line end, so the LF says nothing.
        sample = sample[: len(line) - 1]
        return line.isascii() or _narrow_lead(stream, sample, form) > _tuning.LEAVING_UTF16
    if lf >= 0:
        sample = sample[: max(len(sample) // 2 * 2, min(len(line), _SAMPLE))]
    lead = _narrow_lead(stream, sample, form) - _tuning.LEAVING_UTF16
    lead -= _tuning.TAB_AFTER_UTF16 * sample.count(_TAB)
    if lf < 0 or not 0 < lead <= _tuning.UTF16_GOES_ON:
        return lead > 0
    # The LF may be half of an ideograph, such as 尊. Then UTF-16 goes on after it, in step.
    goes_on = _goes_on(stream, lf + 2 - (lf - start) % 2, stop, form)
    return None if goes_on is None else not goes_on


def _goes_on(stream: Stream, start: int, stop: int, form: str) -> bool | None:
    buffer, stop = stream.buffer, min(stop, start + _SAMPLE // 2)
    rest = buffer.data[start:stop]
    if line := _REST_OF_LINE[form].match(rest):
        return bool(utf1632.text_of(line[0], form))
    if len(buffer.data) < stop and not buffer.is_forced:
        return None
    return _narrow_lead(stream, rest[: len(rest) // 2 * 2], form) < 0


def _narrow_lead(stream: Stream, sample: bytes, form: str) -> float:
    """By how many nats the sample is likelier 8-bit text than UTF-16."""
    model, settings = loaded(), stream.settings
    from stream_detect._probers.opening_costs import as_narrow, as_utf16

    wide = as_utf16(model, sample, settings._replace(header=None), form)
    return wide - as_narrow(model, sample, settings)


def _is_word(units: bytes, form: str) -> bool:
    """Short 8-bit lines soon spell a code that Unicode has not assigned."""
    return len(units) > 2 and not units.isspace() and units.decode(form, "replace").isprintable()


def _is_plainly_text(line: bytes) -> bool:
    valid, faults = utf8.survey(line)
    return not faults and (utf8.is_convincing(valid) or _WORDS.fullmatch(line) is not None)
