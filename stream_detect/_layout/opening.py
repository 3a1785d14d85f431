"""A stream's first bytes, and the layout that they show.

A file signature or a BOM says so outright. Otherwise a window on the first line, or on the first 64
bytes, goes to its cheapest reading. A window of noise is not yet binary data: text may follow it.
"""

from enum import Enum
from math import exp, inf
from typing import NamedTuple

from stream_detect._encodings.labels import superset
from stream_detect._encodings.patterns import compiled
from stream_detect._encodings.records import EBCDIC
from stream_detect._layout import costs, noise
from stream_detect._layout.binary import (
    has_signature,
    is_framed,
    is_junk,
    is_tar,
    non_text,
    odd_controls,
)
from stream_detect._layout.bom import HALF_MARKS, MARKS, find_bom
from stream_detect._layout.scanning import find, next_sign, piece, without_runs
from stream_detect._model.format import UNIT
from stream_detect._model.model import UTF8
from stream_detect._probers.distribution import distribution_of
from stream_detect._probers.utf8 import is_valid, valid_end
from stream_detect._result import SURE, Detection, Evidence
from stream_detect._settings import Settings

#: `judge_opening` answers by this many bytes.
LONGEST_OPENING = 2048
#: Callers drop this from the start of a head, as often as it is there, to leave room for text.
PADDING = bytes(LONGEST_OPENING // 2)
#: Bytes, not counting runs.
_WINDOW = 64
#: Two characters and half a line end.
_SHORTEST_WIDE_LINE = 5
#: Nats by which a first line with controls must beat UTF-16 to be let out before the window fills.
_CLEAR_LEAD = 12

#: Priors, in nats, against UTF-16 and EBCDIC. A header that names one takes the last off it.
_UTF16_PRIOR, _EBCDIC_PRIOR, _DECLARED = 4, 4, 24
#: Against EBCDIC without a space: it comes in records, hardly ever as a word or two.
_EBCDIC_WORD = 10
#: Against EBCDIC that is valid UTF-8, as only its Hebrew is. Addresses and markup have `@` too.
_EBCDIC_AS_UTF8 = 30
#: Against noise, by how many different odd controls there are.
_NOISE_PRIORS = 120, 16, 8, 0
#: Of 64 random bytes, some 56 differ. With more than this, a separator may be there by chance.
_DISTINCT_IN_ROWS = 42
#: For each byte. Text in UTF-16 costs less than this.
_UNLIKELY_UTF16 = round(4.8 * UNIT)
#: Nats in favour of a BOM that is also a telnet command.
_BOM_OVER_TELNET = 12

_UTF16_FORMS = "utf-16-le", "utf-16-be"
_EBCDIC_SPACE = b"@"
#: The letters, digits, line ends and common marks that the EBCDIC pages share.
_EBCDIC_TEXT = bytes(
    byte
    for byte in range(256)
    if (byte >= 0x80 and byte & 15 < 10 and byte >> 4 != 11) or byte in b"\5\r\x15%@KM]^`akmz}~\x7f"
)
#: A first line that UTF-16 would not spell, as it does "(W\nN" for 在上, and LF in every other byte
#: for Punjabi: four bytes of text together, two letters or digits alone, or any that end in CRLF.
_FIRST_LINE = rb"(?s)[^\0]*?(?:[^\0\n]{4}|(?<![^\n])[A-Za-z0-9]{2}[^\0\n]?|(?<![\r\n].)(?<!\r)\r)\n"
#: A line of UTF-16 that is followed by no more NULs, and a blank line that is followed by UTF-16.
_BEFORE_SWITCH = (
    rb"(?s)(?:..)+?(?:\r\0\n\0|\0\r\0\n|.{6}\n\0)(?=[^\0]{8,}\Z)|\n(?=\xff\xfe|(?:[ -~]\0){3})"
)
#: A tab in every other byte, a rule of one character of UTF-16 such as ═, a lone CR, a control, or
#: one non-Latin character in a word of ASCII.
_UNUSUAL_LINE = (
    rb"\A(?:.\t)+\n|\A([!-$&-~][ %])\1+\n|\r[^\n]|[^\t\n\r\x1b -\xff]|\A[!-~]*[\xc6-\xdf].[!-~]*\n"
)


class Layout(Enum):
    ASCII = "ASCII bytes are ASCII characters"
    EBCDIC = "EBCDIC"
    WIDE = "UTF-16 or UTF-32"
    BINARY = "not text"


class Opening(NamedTuple):
    layout: Layout
    #: For WIDE and for any BOM: what `detect` would say.
    detection: Detection | None = None
    #: The same encoding, by a name that states the byte order and strips no BOM.
    form: str | None = None
    #: The length of the BOM.
    bom: int = 0
    #: How many leading bytes are noise before text.
    noise: int = 0


PLAIN = Opening(Layout.ASCII)
_EBCDIC = Opening(Layout.EBCDIC)
_BINARY = Opening(Layout.BINARY)
_MARKED = (b"\xff", *MARKS)


def judge_opening(
    head: bytes, settings: Settings, force: bool, final: bool, delimiter: str | None = None
) -> Opening | None:
    """Judge a stream by its first bytes, or return None if that takes more of them.

    An answer given without `force` is the one that any longer head would get. With `force`, only
    half a BOM, NULs and noise wait; with `final`, nothing does.
    """
    if delimiter == "\0" and 0 in head and not head.startswith(_MARKED):
        record = head[: head.index(0) + 1]
        if has_signature(record):
            return _BINARY
        head, final = record[:-1] + b"\n", True
    if len(head) >= LONGEST_OPENING:
        head, final = head[:LONGEST_OPENING], True
    force = force or final
    is_signed = has_signature(head)
    if is_signed:
        return _BINARY
    if is_signed is None and not force:
        return None
    if head.startswith(_MARKED):
        return _judge_marked(head, settings, force, final, delimiter)
    return _judge_unmarked(head, settings, force, final, delimiter)


def _judge_marked(
    head: bytes, settings: Settings, force: bool, final: bool, delimiter: str | None
) -> Opening | None:
    """A BOM, or telnet commands, of which DONT is spelled as the BOM of UTF-16LE is."""
    commands = noise.telnet_length(head)
    rest = head[commands:]
    if not final and (head in HALF_MARKS or noise.may_be_command(rest)):
        return None
    bom = find_bom(head, settings)
    if bom and commands:
        is_telnet = _is_telnet_dont(head, settings, force)
        if is_telnet is None:
            return None
        commands *= is_telnet
    if commands:
        after = _judge_unmarked(rest, settings, force, final, delimiter) if rest else _BINARY
        if after is None or after is _BINARY:
            return after
        return Opening(Layout.ASCII, noise=commands + after.noise)
    if not bom:
        return _judge_unmarked(head, settings, force, final, delimiter)
    layout = Layout.ASCII if bom.form == "utf-8" else Layout.WIDE
    return Opening(layout, settings.answer(bom.name, 1.0, Evidence.BOM), bom.form, len(bom.mark))


def _is_telnet_dont(head: bytes, settings: Settings, force: bool) -> bool | None:
    """Whether another option or 8-bit text follows FF FE and a byte. None: too few to tell."""
    rest = head[noise.OPTION_LENGTH :][:_WINDOW]
    if noise.starts_with_option(rest):
        return True
    line = compiled(_FIRST_LINE).match(rest)
    if line and _may_be_cut_utf16(head[2 : noise.OPTION_LENGTH] + line[0], settings):
        line = None
    text = line[0] if line else rest
    if non_text(text) or head[2] not in noise.COMMON_OPTIONS:
        return False
    if not (line or force or len(text) == _WINDOW):
        return None
    as_utf16 = costs.as_utf16(head[2 : noise.OPTION_LENGTH] + text, "utf-16-le")
    return costs.as_eight_bit(text, settings) + _BOM_OVER_TELNET < as_utf16


def _judge_unmarked(
    head: bytes, settings: Settings, force: bool, final: bool, delimiter: str | None
) -> Opening | None:
    if not final and (head in HALF_MARKS or (not head[0] and not head.strip(b"\0"))):
        return None
    first = window = piece(head, 0, _WINDOW)
    is_full = len(head) >= _WINDOW
    # Padding, an indent or a rule says nothing. Cutting it in fours keeps wide units aligned.
    if has_runs := len(without_runs(window, _WINDOW, True)) < len(window):
        window = without_runs(head, _WINDOW, True)
        is_full = len(without_runs(head, _WINDOW, False)) == _WINDOW
    if (is_full or force) and _is_plain(window, settings):
        return PLAIN
    if _opens_with_utf8_line(first, settings, delimiter):
        return PLAIN
    if has_runs and len(head) > _WINDOW and _opens_with_utf8_line(window, settings, delimiter):
        return PLAIN
    if not (is_full or force):
        return None
    if not final and _is_one_letter_string(head) and not settings.doubts_ascii_layout:
        # If it was UTF-16 after all, the next bytes will show that. The other way, they may not.
        return PLAIN
    window = _before_any_switch(window)
    if is_tar(window):
        return _BINARY
    return _judge_window(window, settings) or _judge_noise(head, settings, force, final)


def _is_one_letter_string(head: bytes) -> bool:
    """A character of ASCII and a NUL are as likely a C string as one unit of UTF-16."""
    return len(head) == 2 and costs.is_ascii_with_nuls(head)


def _opens_with_utf8_line(window: bytes, settings: Settings, delimiter: str | None) -> bool:
    """Whether the first line is plainly ASCII or UTF-8, so that it need not wait for more."""
    if delimiter and delimiter != "\0":
        window = window.replace(delimiter.encode(errors="replace"), b"\r\n")
    valid = valid_end(window, 0, len(window))
    match = find(window, 10, 0, valid) < valid and compiled(_FIRST_LINE).match(window)
    if not (match and is_valid(line := match[0]) and settings.allows_ascii_layout):
        return False
    if _may_be_cut_utf16(line, settings):
        return False
    if line.endswith(b"\r\n"):
        return not is_junk(line)
    return is_framed(line) and _judge_window(line, settings) is PLAIN


def _may_be_cut_utf16(line: bytes, settings: Settings) -> bool:
    """Whether a line could as well be UTF-16 that stops in the middle of a character.

    The LF may be half of a line end, or of 上. Hindi has a tab in every other byte, and Malayalam a
    CR. Any other line of printable ASCII is never in doubt, because it must not wait.
    """
    if len(line) % 2 == 0 or len(line) < _SHORTEST_WIDE_LINE:
        return False
    if not compiled(_UNUSUAL_LINE).search(line):
        return False
    as_utf16 = costs.as_new_utf16(line + b"\0", "utf-16-le")
    return as_utf16 < costs.as_eight_bit(line, settings) + _CLEAR_LEAD


def _opens_with_legacy_line(window: bytes, settings: Settings) -> bool:
    """Whether the first line is good text, whatever the controls after it are."""
    line = _first_line_of_text(window)
    return bool(line) and noise.is_text(line, settings) and _judge_window(line, settings) is PLAIN


def _as_line_and_then_utf16(window: bytes, settings: Settings) -> float:
    """The cost of a line of 8-bit text to which another program has appended UTF-16."""
    line = _first_line_of_text(window)
    if not line:
        return inf
    rest = window[len(line) :]
    bom = find_bom(rest, settings)
    rest, form = (rest[len(bom.mark) :], bom.form) if bom else (rest, "utf-16-le")
    return costs.as_eight_bit(line, settings) + costs.SWITCH + costs.as_utf16(rest, form)


def _first_line_of_text(window: bytes) -> bytes:
    """Empty if there is none, or if it has controls, or its LF is half of one in UTF-16."""
    match = compiled(_FIRST_LINE).match(window)
    if not match or non_text(match[0]) or window.startswith(b"\0", match.end()):
        return b""
    return match[0]


def _before_any_switch(window: bytes) -> bytes:
    before_switch = 0 in window and compiled(_BEFORE_SWITCH).match(window)
    return before_switch[0] if before_switch else window


def _judge_window(window: bytes, settings: Settings) -> Opening | None:
    """The layout of a window, or None if it has noise."""
    if _is_plain(window, settings):
        return PLAIN
    has_controls, is_utf8 = _has_controls(window), _is_utf8(window)
    is_doubted = settings.doubts_ascii_layout
    if has_controls and not is_doubted and _opens_with_legacy_line(window, settings):
        return PLAIN
    for form in ("utf-32-le", "utf-32-be") if 0 in window else ():
        if settings.allows(form) and len(costs.wide_text(window, form)) > 1:
            return _wide(form, SURE, Evidence.CODING_SCHEME, settings)

    readings: dict[Opening | str | None, float] = {}
    may_be_utf16 = has_controls or is_doubted or (not is_utf8 and _may_be_utf16(window))
    for form in _UTF16_FORMS if may_be_utf16 and settings.allows("utf-16") else ():
        prior = _UTF16_PRIOR - _DECLARED * (settings.header in (form, "utf-16"))
        readings[form] = prior + costs.as_new_utf16(window, form)
    if _may_be_ebcdic(window, settings):
        against = _ebcdic_prior(window, settings) + _EBCDIC_AS_UTF8 * (
            is_utf8 and not (has_controls or is_doubted)
        )
        readings[_EBCDIC] = against + costs.as_ebcdic(window, settings)
    if not (readings or has_controls or is_doubted):
        return PLAIN
    if settings.allows_ascii_layout:
        readings[PLAIN] = costs.as_eight_bit(window, settings)
    readings[None] = costs.as_random(window) + _noise_prior(window)

    best = min(readings, key=readings.__getitem__)
    if isinstance(best, str):
        if PLAIN in readings and _as_line_and_then_utf16(window, settings) < readings[best]:
            return PLAIN
        confidence = 1 / sum([exp(readings[best] - cost) for cost in readings.values()])
        evidence = Evidence.CODING_SCHEME if 0 in window else Evidence.STATISTICS
        return _wide(best, min(confidence, SURE), evidence, settings)
    return None if best is PLAIN and _starts_with_noise(window, settings) else best


def _is_plain(window: bytes, settings: Settings) -> bool:
    """Whether it is ASCII or UTF-8, and nothing speaks for another layout."""
    if not _is_utf8(window) or _has_controls(window):
        return False
    return not (settings.doubts_ascii_layout or _has_ebcdic_spaces(window))


def _is_utf8(window: bytes) -> bool:
    """A full window may end inside a character."""
    return valid_end(window, 0, len(window)) >= min(len(window), _WINDOW - 3)


def _has_controls(window: bytes) -> bool:
    return next_sign(window, 0, len(window)) < len(window) and bool(non_text(window))


def _may_be_utf16(window: bytes) -> bool:
    return distribution_of(UTF8).is_utf16_cheaper(window, _UNLIKELY_UTF16 * len(window))


def _may_be_ebcdic(window: bytes, settings: Settings) -> bool:
    looks_like_it = _has_ebcdic_spaces(window) or (
        32 not in window and len(window.translate(None, _EBCDIC_TEXT)) <= len(window) // 8
    )
    return (looks_like_it or settings.doubts_ascii_layout) and settings.allows_any(EBCDIC)


def _has_ebcdic_spaces(window: bytes) -> bool:
    """Its Hebrew letters are ASCII's letters, and only the spaces give that away."""
    return 32 not in window and window.count(_EBCDIC_SPACE) >= max(2, len(window) // 16)


def _ebcdic_prior(window: bytes, settings: Settings) -> float:
    if superset(settings.header or "") in EBCDIC:
        return _EBCDIC_PRIOR - _DECLARED
    return _EBCDIC_PRIOR + _EBCDIC_WORD * (not settings.candidates and _EBCDIC_SPACE not in window)


def _noise_prior(data: bytes) -> float:
    is_rows = is_framed(data) and len(set(data)) <= _DISTINCT_IN_ROWS
    controls = odd_controls(data) if data.isascii() else non_text(data)
    kinds = 0 if is_rows else len(set(controls))
    return _NOISE_PRIORS[min(kinds, len(_NOISE_PRIORS) - 1)]


def _starts_with_noise(window: bytes, settings: Settings) -> bool:
    """Good text after the last odd control must not make up for what comes before it."""
    controls = odd_controls(window)
    lead = window[: window.rindex(controls[-1]) + 1] if controls else b""
    if lead.isascii():
        return False
    return costs.as_random(lead) + _noise_prior(lead) < costs.as_eight_bit(lead, settings)


def _wide(form: str, confidence: float, evidence: Evidence, settings: Settings) -> Opening:
    return Opening(Layout.WIDE, settings.answer(form, confidence, evidence), form)


def _judge_noise(head: bytes, settings: Settings, force: bool, final: bool) -> Opening | None:
    if not settings.allows_ascii_layout:
        return _BINARY
    start = noise.text_start(head, force, settings)
    if start is not None:
        return Opening(Layout.ASCII, noise=start)
    return _BINARY if final or noise.is_endless(head) else None
