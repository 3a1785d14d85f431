"""`detect`: the probers' early answer, verified against all the rest of the data."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Unpack

from stream_detect import _tuning
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import keeps_ascii
from stream_detect._hints import (
    NO_HINTS,
    BytesLike,
    Hints,
    Settings,
    as_view,
    check_hints,
    lists_options,
)
from stream_detect._prober import opening_of
from stream_detect._probers import binary, utf8, utf1632
from stream_detect._probers.declarations import FIRST_BYTES, with_declaration
from stream_detect._probers.opening import LONGEST_OPENING, PADDING, Layout, Opening, is_ordinary
from stream_detect._probers.patterns import compiled
from stream_detect._probers.strict import LARGEST_SLICE, PARTIAL, Window, as_partial, slices
from stream_detect._probers.verifier import Verifier
from stream_detect._result import BINARY, Detection, Evidence

#: Each window, with whether it is the last.
_Windows = Iterator[tuple[Window, bool]]

#: Bytes of a file that are in memory at once.
_WINDOW_SIZE = 1 << 20
_ESC, _TILDE = b"\x1b~"
_ASCII, _UTF8 = NO_HINTS.plain_answer(), NO_HINTS.utf8_answer()


@lists_options(Hints)
def detect(data: BytesLike, *, with_language: bool = False, **hints: Unpack[Hints]) -> Detection:
    """Name the encoding of all of `data`.

    Legacy text comes with its language; `with_language` looks into that of Unicode text too.
    """
    settings = check_hints(**hints) if hints else NO_HINTS
    if type(data) is not bytes:
        result = _detect(iter([(as_view(data), True)]), settings)
    elif (
        len(data) <= LARGEST_SLICE
        and 0 not in data
        and is_ordinary(data)
        and (settings is NO_HINTS or not (settings.order or settings.doubts_ascii_layout()))
    ):
        result = _at_a_glance(data, settings) or _verify_ordinary(data, settings)
    else:
        result = _detect(iter([(data, True)]), settings)
    if with_language and result.encoding and not result.language:
        from stream_detect._probers.language import language_of

        text = reader_for(result.encoding).decode(bytes(as_view(data)[:LARGEST_SLICE]), False)[0]
        return result._replace(language=language_of(text))
    return result


def detect_chunks(chunks: Iterable[bytes], **hints: Unpack[Hints]) -> Detection:
    """`detect` in one pass and in bounded memory. It stops reading once the answer is final."""
    return _detect(_windows(chunks), check_hints(**hints))


def _windows(chunks: Iterable[bytes]) -> _Windows:
    buffer, has_begun = bytearray(), False
    for chunk in chunks:
        buffer += chunk
        while not has_begun and buffer.startswith(2 * PADDING):
            del buffer[: len(PADDING)]
        while len(buffer) > _WINDOW_SIZE:
            yield bytes(buffer[:_WINDOW_SIZE]), False
            del buffer[:_WINDOW_SIZE]
            has_begun = True
    yield bytes(buffer), True


def _at_a_glance(data: bytes, settings: Settings) -> Detection | None:
    """The answer for ordinary ASCII or UTF-8 that is short enough to be checked in one piece."""
    if is_ascii := data.isascii():
        if _ESC in data or (_TILDE in data and b"~{" in data):
            return None
    elif not (utf8.is_valid(data) and utf8.is_plausible(data)):
        return None
    if settings is NO_HINTS and data[0] not in FIRST_BYTES:
        return _ASCII if is_ascii else _UTF8
    settings = with_declaration(settings, data)
    return settings.plain_answer() if is_ascii else settings.utf8_answer()


def _verify_ordinary(data: bytes, settings: Settings) -> Detection:
    """With an ordinary opening and no NULs, there is no other layout to look out for."""
    answer = Verifier(settings, False, True).feed(data, 0, True)
    assert answer
    return answer


def _detect(windows: _Windows, settings: Settings) -> Detection:
    if ordered := settings.ordered():
        return ordered
    first = next(windows)
    start = 0
    while (head := bytes(first[0][start : start + LONGEST_OPENING])).startswith(PADDING):
        start += len(PADDING)
    opening = opening_of(head, settings, True)
    assert opening
    if opening.layout is Layout.BINARY:
        return BINARY
    windows = chain([first], windows)
    if opening.layout is Layout.WIDE:
        answer = _verify_wide(windows, settings, opening)
    else:
        answer = _verify_narrow(windows, settings, opening, start + opening.bom + opening.noise)
    # Python's codecs keep noise, and a BOM that does not come first.
    return as_partial(answer) if opening.noise or (start and opening.bom) else answer


def _verify_narrow(
    windows: _Windows, settings: Settings, opening: Opening, start: int
) -> Detection:
    is_ebcdic, bom = opening.layout is Layout.EBCDIC, opening.detection
    # A BOM is a declaration, which later bytes may contradict.
    verifier = Verifier(settings._replace(header="utf-8") if bom else settings, is_ebcdic, not bom)
    for data, is_last in windows:
        answer = verifier.feed(data, start, is_last)
        for piece in () if is_ebcdic else _with_nuls(data, start):
            if opening.noise and binary.is_junk(piece):
                return BINARY
            if not opening.noise and utf1632.has_wide_line_end(piece):
                answer = answer or verifier.feed(b"", 0, True)
                assert answer
                return _commonest(data, settings, _under_bom(answer, bom))
            # A small binary file may open with a name, and have too few high bytes to score.
            if len(data) <= LARGEST_SLICE and not bom and binary.is_mostly_junk(piece):
                return BINARY
        if answer:
            break
        start = 0
    assert answer
    return _under_bom(answer, bom)


def _with_nuls(data: Window, start: int) -> Iterable[bytes]:
    if type(data) is bytes and 0 not in data:
        return ()
    return (piece for piece in slices(data, start, len(data), overlap=4) if 0 in piece)


def _under_bom(answer: Detection, bom: Detection | None) -> Detection:
    """What an answer for the bytes after a UTF-8 BOM makes of the whole."""
    if not (bom and answer.encoding):
        return answer
    if answer.encoding != "utf-8":
        return as_partial(answer._replace(overruled=bom.encoding))
    return bom if answer.confidence > PARTIAL else as_partial(bom)


def _verify_wide(windows: _Windows, settings: Settings, opening: Opening) -> Detection:
    answer, form = opening.detection, opening.form
    assert answer and form
    is_utf16 = form in utf1632.UTF16_FORMS
    reader, unread, errors, size = reader_for(form), b"", 0, 0
    for data, _ in windows:
        size += len(data)
        for piece in slices(data, 0, len(data)):
            piece = unread + piece
            text, end, malformed = reader.decode(piece, False)
            is_text = opening.bom or not _is_random(len(malformed), len(piece))
            if is_utf16 and is_text and utf1632.has_misread_line_end(piece, text):
                return _commonest(data, settings, answer)
            unread, errors = piece[end:], errors + len(malformed)
            if _is_random(errors, size):
                return as_partial(answer) if opening.bom else BINARY
    # A line end that is left over belongs to 8-bit text, or has lost its step.
    return as_partial(answer) if errors or unread == b"\n" else answer


def _is_random(errors: int, size: int) -> bool:
    return errors > _tuning.STRAY_WIDE_ERRORS + size // _tuning.BYTES_PER_WIDE_ERROR


def _commonest(data: Window, settings: Settings, first: Detection) -> Detection:
    """For a mixture of UTF-16 and 8-bit lines: what the middle of the data is in."""
    middle = len(data) // 4 * 2
    sample = bytes(data[middle : middle + LARGEST_SLICE])
    # A byte this low is part of no 8-bit character, and an even offset keeps UTF-16 aligned.
    low = compiled(rb"[\0-/]").search(sample)
    sample = sample[low.start() // 2 * 2 :] if low else sample
    opening = opening_of(sample, settings, True)
    assert opening
    found = opening.detection
    if opening.layout is Layout.ASCII:
        lines = sample.partition(b"\0")[0]
        lines = lines if len(lines) == len(sample) else lines.rpartition(b"\n")[0]
        found = Verifier(settings, False, True).feed(lines[1:], 0, True)
    if not (found and found.encoding) or (found.encoding == "ascii" and _keeps_ascii(first)):
        return as_partial(first)
    is_same = first.evidence is Evidence.BOM and found.encoding.startswith(first.encoding or "")
    return as_partial(first if is_same else found)


def _keeps_ascii(answer: Detection) -> bool:
    return answer.encoding is not None and keeps_ascii(answer.encoding)
