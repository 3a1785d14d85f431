"""`detect`: the probers' early answer, verified against all the rest of the data."""

from typing import Unpack

from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import keeps_ascii
from stream_detect._hints import NO_HINTS, BytesLike, Hints, Settings, as_view, check_hints
from stream_detect._prober import opening_of
from stream_detect._probers import binary, utf8, utf1632
from stream_detect._probers.declarations import with_declaration
from stream_detect._probers.escapes import find_escape, is_escaped, iso2022_jp_variant
from stream_detect._probers.group import LARGEST_SLICE, GroupProber, Sliceable, Stop
from stream_detect._probers.opening import LONGEST_OPENING, PADDING, PLAIN, Layout, Opening
from stream_detect._probers.patterns import compiled
from stream_detect._probers.verifier import FIRST_CHECK, decodes, find_dispute, slices
from stream_detect._result import BINARY, SURE, Detection, Evidence

#: The most confidence in a name that does not read all of the data.
_PARTIAL = SURE / 2
#: After so many disputes, an answer that still has errors is checked on samples only.
_MANY_DISPUTES = 24
#: Bytes for each malformed unit that UTF-16 text may have. Random bytes have one in every 66.
_BYTES_PER_WIDE_ERROR = 400
#: Characters that are enough to show most UTF-8 for what it is.
_GLANCE = 32


def detect(data: BytesLike, *, with_language: bool = False, **hints: Unpack[Hints]) -> Detection:
    """Name the encoding of all of `data`.

    Legacy text comes with its language; `with_language` looks into that of Unicode text too.
    """
    view = data if type(data) is bytes else as_view(data)
    result = _detect(view, check_hints(**hints) if hints else NO_HINTS)
    if with_language and result.encoding and not result.language:
        from stream_detect._probers.language import language_of

        text = reader_for(result.encoding).decode(bytes(view[:LARGEST_SLICE]), False)[0]
        return result._replace(language=language_of(text))
    return result


def detect_slices(data: Sliceable, **hints: Unpack[Hints]) -> Detection:
    """`detect` for data that is read on demand, 64 KB or so at a time."""
    return _detect(data, check_hints(**hints))


def _detect(data: Sliceable, settings: Settings) -> Detection:
    if settings.order:
        return Detection(settings.order, 1.0, None, Evidence.CALLER)
    start = 0
    while (head := bytes(data[start : start + LONGEST_OPENING])).startswith(PADDING):
        start += len(PADDING)
    opening = opening_of(head, settings, True)
    assert opening
    if opening is PLAIN and type(data) is bytes and (answer := _at_a_glance(data, settings)):
        return answer
    if opening.layout is Layout.BINARY:
        return BINARY
    if opening.layout is Layout.WIDE:
        return _verify_wide(data, settings, opening)
    return _verify_narrow(data, settings, opening, start + opening.bom + opening.noise)


def _at_a_glance(data: bytes, settings: Settings) -> Detection | None:
    """The answer for ASCII or UTF-8 that is short enough to be checked in one piece."""
    if len(data) > LARGEST_SLICE or 0 in data or find_escape(data, 0, hz=True, final=True)[1]:
        return None
    if data.isascii():
        return with_declaration(settings, data).plain_answer()
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    if utf8.is_convincing(text[:_GLANCE].encode()) or utf8.is_plausible(data):
        return with_declaration(settings, data).utf8_answer()
    return None


def _verify_narrow(data: Sliceable, settings: Settings, opening: Opening, start: int) -> Detection:
    is_marked = opening.detection is not None
    if opening.detection and decodes(data, len(data), "utf-8"):
        answer = opening.detection
    else:
        # A BOM that later bytes contradict is only a declaration.
        declared = settings._replace(header="utf-8") if is_marked else settings
        answer = _probe(data, declared, opening.layout is Layout.EBCDIC, start)
        if opening.detection and answer.encoding == "utf-8":
            answer = _partial(opening.detection)
        elif is_marked and answer.encoding:
            answer = _partial(answer._replace(overruled="utf-8-sig"))
    if opening.layout is Layout.EBCDIC:
        return answer
    for piece in slices(data, start, len(data), overlap=4):
        if 0 in piece:
            if utf1632.has_wide_line_end(piece) and not opening.noise:
                return _commonest(data, settings, answer)
            if opening.noise and binary.is_junk(piece):
                return BINARY
    return _partial(answer) if opening.noise else answer


def _probe(data: Sliceable, settings: Settings, is_ebcdic: bool, start: int) -> Detection:
    """Score 8-bit data until the answer is sure, and again from each byte that disputes it."""
    stop = Stop.WHEN_VERIFIABLE if len(data) >= FIRST_CHECK else Stop.WHEN_SURE
    prober = GroupProber(settings, is_ebcdic, stop)
    position = prober.feed(data, start)
    if (answer := prober.answer) and answer.encoding and is_escaped(answer.encoding):
        if name := _escaped_name(data, start, answer.encoding):
            answer = answer._replace(encoding=name)
            return answer if decodes(data, len(data), name) else _partial(answer)
        prober = GroupProber(settings, is_ebcdic, stop)
        prober.ignore_escapes()
        position = prober.feed(data, start)

    disputes, verified_from = 0, len(data)
    while (answer := prober.answer) and answer.encoding:
        dispute = find_dispute(prober, data, position)
        if dispute is None:
            # A declared encoding is verified as browsers read it, which is more than Python does.
            is_strict = prober.statistics is None or not prober.statistics.codec()[1]
            verified_from = position if is_strict else len(data)
            break
        position, passed, pending = dispute
        disputes += 1
        if disputes > _MANY_DISPUTES and answer.confidence <= _PARTIAL:
            # No encoding fits all of this. Samples, ever further apart, show which fits most.
            position, pending = position + position // 8, b""
        prober.reopen(passed, pending)
        position = prober.feed(data, position)

    answer = prober.conclude(True)
    if not answer.encoding or answer.confidence <= _PARTIAL or not prober.sampler.started:
        return answer
    if prober.is_mixed or not decodes(data, verified_from, answer.encoding):
        return _partial(answer)
    return answer


def _escaped_name(data: Sliceable, start: int, name: str) -> str | None:
    """The variant that all of the data needs, or None if it is not 7-bit after all."""
    for piece in slices(data, start, len(data), overlap=3):
        if not piece.isascii():
            return None
        name = iso2022_jp_variant(piece, name)
    return name


def _verify_wide(data: Sliceable, settings: Settings, opening: Opening) -> Detection:
    answer, form = opening.detection, opening.form
    assert answer and form
    reader, unread, errors = reader_for(form), b"", 0
    for piece in slices(data, 0, len(data)):
        piece = unread + piece
        text, end, malformed = reader.decode(piece, False)
        if form in utf1632.UTF16_FORMS and utf1632.has_misread_line_end(piece, text):
            is_random = len(malformed) > 4 + len(piece) // _BYTES_PER_WIDE_ERROR
            if opening.bom or not is_random:
                return _commonest(data, settings, answer)
        unread, errors = piece[end:], errors + len(malformed)
        if errors > 4 + len(data) // _BYTES_PER_WIDE_ERROR:
            return _partial(answer) if opening.bom else BINARY
    # A line end that is left over belongs to 8-bit text, or has lost its step.
    return _partial(answer) if errors or unread == b"\n" else answer


def _commonest(data: Sliceable, settings: Settings, first: Detection) -> Detection:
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
        found = _probe(lines[1:], settings, False, 0)
    if not (found and found.encoding) or (found.encoding == "ascii" and _keeps_ascii(first)):
        return _partial(first)
    is_same = first.evidence is Evidence.BOM and found.encoding.startswith(first.encoding or "")
    return _partial(first if is_same else found)


def _keeps_ascii(answer: Detection) -> bool:
    return answer.encoding is not None and keeps_ascii(answer.encoding)


def _partial(answer: Detection) -> Detection:
    return (
        answer._replace(confidence=min(answer.confidence, _PARTIAL)) if answer.encoding else answer
    )
