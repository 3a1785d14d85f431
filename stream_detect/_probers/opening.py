"""The first bytes, which tell whether ASCII bytes stand for ASCII characters.

They do not in UTF-16, UTF-32, EBCDIC or binary data. A signature or a BOM says so outright.
Otherwise a window on the first line, or on the first 64 bytes, is judged by its shape, and by the
model if that leaves doubt. A window of noise is not yet binary data, because text may follow it.
"""

from enum import Enum
from functools import partial
from math import exp
from typing import NamedTuple

from stream_detect import _tuning
from stream_detect._encodings.readers import reader_for
from stream_detect._hints import Settings
from stream_detect._model import loaded
from stream_detect._probers import binary, ebcdic, noise, utf8, utf1632
from stream_detect._probers.bom import HALF_MARKS, MARKS, find_bom
from stream_detect._probers.patterns import compiled
from stream_detect._result import SURE, Detection, Evidence

#: `judge_opening` answers by this many bytes.
LONGEST_OPENING = 2048
#: Callers drop this from the start of a head, as often as it is there, to leave room for text.
PADDING = bytes(LONGEST_OPENING // 2)
#: Bytes, not counting runs of NULs.
_WINDOW = 64

_NUL_RUN = bytes(8)
#: Lines of 8-bit text, and then a BOM or two letters of UTF-16. In Gurmukhi and Gujarati, every
#: other byte is LF.
_LINE_BEFORE_WIDE = (
    rb"(?s)(?!\n?(?:[^\r\n]\n){2})"
    rb"[\t\n\r -\xff]+?\n(?=\xff\xfe|\xfe\xff|[^\0][\0\3-\6].[\0\3-\6]|(?<=\r\n)\0)"
    rb"|\n(?=\xff\xfe|(?:[ -~]\0){3})"
)
#: The other way round: a line of UTF-16, and then no more NULs.
_WIDE_LINE_BEFORE_NARROW = rb"(?s)(?:..)+?(?:\r\0\n\0|\0\r\0\n)(?=[^\0]{8,}\Z)"
_FF = b"\xff"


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
_MARKED = (_FF, *MARKS)
_TEXT = rb"[\t\n\r\x1b -~\x80-\xff]*+"
#: No signature, BOM or control, and one of three things that no other layout has.
_ORDINARY = rb"""(?sx) (?! (?-x:%b) | \xff | \xfe\xff | \xef\xbb\xbf ) (?:
      (?: [\t\n\r\x1b!-~\x80-\xff]*+ [ ] ){2} %b       # two spaces
    | [\t\n\r -?A-~]++                                 # ASCII, without the space of EBCDIC
    | [ -~]*+ (?: [\xe0-\xef] [\x80-\xbf]{2} ){4} %b   # UTF-8 in a script that has no spaces
) \Z""" % (binary.SIGNATURE, _TEXT, _TEXT)


def is_ordinary(head: bytes) -> bool:
    """Whether a whole window, or all the data that there is, is 8-bit text beyond any doubt."""
    return compiled(_ORDINARY).match(head, 0, _WINDOW) is not None


def judge_opening(
    head: bytes, settings: Settings, *, force: bool, final: bool, delimiter: str | None = None
) -> Opening | None:
    """Judge a stream by its first bytes, or return None if that takes more of them.

    An answer given without `force` is the one that any longer head would get. With `force`, only
    half a BOM, NULs and noise wait; with `final`, nothing does. Raises ModelNotLoaded.
    """
    is_whole = force or final or len(head) >= _WINDOW or _is_ascii_line(head)
    if is_whole and is_ordinary(head) and not settings.doubts_ascii_layout():
        return PLAIN
    if delimiter == "\0" and 0 in head and not head.startswith(_MARKED):
        record = head[: head.index(0) + 1]
        if binary.has_signature(record):
            return _BINARY
        head, final = record[:-1] + b"\n", True
    if len(head) >= LONGEST_OPENING:
        head, final = head[:LONGEST_OPENING], True
    force = force or final
    if (has_signature := binary.has_signature(head)) is not False:
        if has_signature:
            return _BINARY
        if not force:
            return None
    if head.startswith(_MARKED):
        return _judge_marked(head, settings, force, final, delimiter)
    return _judge_unmarked(head, settings, force, final, delimiter)


def _is_ascii_line(head: bytes) -> bool:
    return (
        head.isascii() and len(head[: head.find(b"\n") + 1].strip()) > _tuning.TOO_SHORT_FOR_A_LINE
    )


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
        is_telnet = _is_telnet_dont(head, settings, force, delimiter)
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


def _is_telnet_dont(
    head: bytes, settings: Settings, force: bool, delimiter: str | None
) -> bool | None:
    """Whether another option or 8-bit text follows FF FE and a byte. None: too few to tell."""
    rest = head[noise.OPTION_LENGTH :]
    if noise.starts_with_option(rest):
        return True
    window = _window(rest, force, delimiter)
    seen = rest if window is None else window
    if binary.non_text(seen) or not (seen.isascii() or head[2] in noise.COMMON_OPTIONS):
        return False
    if window is None:
        return None
    units = head[2 : noise.OPTION_LENGTH] + window
    is_usual = head[2] in noise.COMMON_OPTIONS or b"\r\n" in window
    if not is_usual or utf1632.form_by_shape(units, settings) == "utf-16-le":
        return False
    model = loaded()
    from stream_detect._probers import opening_costs as costs

    wide = costs.as_utf16(model, units, settings, "utf-16-le")
    return (
        len(window) > 1
        and costs.as_narrow(model, window, settings) < wide - _tuning.BOM_OVER_TELNET
    )


def _judge_unmarked(
    head: bytes, settings: Settings, force: bool, final: bool, delimiter: str | None
) -> Opening | None:
    if not final and (head in HALF_MARKS or not head.strip(b"\0")):
        return None
    found = _window(head, force, delimiter)
    if found is None:
        return None
    if binary.is_tar(found):
        return _BINARY
    return _judge_window(found, settings) or _judge_noise(head, settings, force, final)


def _window(head: bytes, force: bool, delimiter: str | None) -> bytes | None:
    """The bytes to judge, once they are all there."""
    window = head[:_WINDOW]
    if line := _first_line(window, delimiter):
        return line
    if _NUL_RUN in window:
        # Cutting a run down by a multiple of four keeps wide units aligned.
        window = compiled(rb"\0{4}(?:\0{4})+").sub(bytes(4), head)
        return window[:_WINDOW] if force or len(window.rstrip(b"\0")) >= _WINDOW else None
    if not force and len(window) < _WINDOW:
        return None
    before_switch = compiled(_LINE_BEFORE_WIDE).match(window)
    if not before_switch and 0 in window:
        before_switch = compiled(_WIDE_LINE_BEFORE_NARROW).match(window)
    return before_switch[0] if before_switch else window


def _first_line(window: bytes, delimiter: str | None) -> bytes | None:
    """The window up to its first line end, if that is plainly a line of ASCII or UTF-8."""
    if delimiter and delimiter != "\0":
        window = window.replace(delimiter.encode(errors="replace"), b"\r\n")
    end = -1
    while (end := window.find(b"\n", start := end + 1)) >= 0:
        line = window[start:end]
        if (line and not binary.is_framed(line)) or not _is_utf8(window[:end]):
            return None
        # In UTF-16, 在上 is "(W\nN": a line that short must look more like text than that.
        text = window[:end]
        is_long = len(text.strip()) > _tuning.TOO_SHORT_FOR_A_LINE
        if is_long or text.endswith(b"\r") or (len(text) > 1 and text.isalnum()):
            return window[: end + 1]
    return None


def _is_utf8(window: bytes) -> bool:
    if window.isascii():
        return True
    _, end, malformed = reader_for("utf-8").read(window, False)
    return not malformed and utf8.is_clearly_utf8(window[:end], 0)


def _judge_window(window: bytes, settings: Settings) -> Opening | None:
    """The layout of a window, or None if it has noise."""
    controls = binary.non_text(window)
    if _is_short_ascii_line(window) and not settings.doubts_ascii_layout():
        return PLAIN
    form = utf1632.form_by_shape(window, settings) if controls else None
    # Digits between separators have the shape of UTF-16 too.
    if form and not binary.is_framed(window):
        return _wide(form, SURE, Evidence.CODING_SCHEME, settings)
    is_utf8 = _is_utf8(window)
    may_be_ebcdic = ebcdic.is_possible(window, settings, is_utf8)
    if not (form or may_be_ebcdic) and settings.allows_ascii_layout():
        may_be_wide = b"\r\0\n" in window or (
            settings.declares_wide()
            and window.isascii()
            and (bool(controls) or len(window) < _tuning.TOO_LONG_FOR_WIDE)
        )
        is_junk = 4 * len(controls) > len(window) and binary.is_junk(window)
        if is_utf8 and not may_be_wide:
            return None if is_junk else PLAIN
        if not (controls or may_be_wide) and window.count(32) > 1:
            return PLAIN
    return _likeliest(window, settings, may_be_ebcdic)


def _is_short_ascii_line(window: bytes) -> bool:
    """Whatever its controls suggest, UTF-16 would have a NUL in its line end."""
    is_line = len(window) < _WINDOW and window.endswith(b"\r\n") and window.isascii()
    return is_line and 0 not in window and not binary.is_junk(window)


def _likeliest(window: bytes, settings: Settings, may_be_ebcdic: bool) -> Opening | None:
    model = loaded()
    from stream_detect._probers import opening_costs

    has_controls = bool(binary.non_text(window))
    is_simple = not (has_controls or may_be_ebcdic or settings.header or settings.candidates)
    if is_simple and opening_costs.is_plainly_narrow(model, window):
        return PLAIN
    costs: dict[Opening | str | None, float] = {}
    if settings.allows_ascii_layout():
        costs[PLAIN] = opening_costs.as_narrow(model, window, settings)
    if may_be_ebcdic:
        costs[_EBCDIC] = opening_costs.as_ebcdic(model, window, settings)
    costs[None] = opening_costs.as_binary(window)
    for form in utf1632.UTF16_FORMS if settings.allows("utf-16") else ():
        costs[form] = opening_costs.as_utf16(model, window, settings, form)
    best = min(costs, key=costs.__getitem__)
    if isinstance(best, str):
        confidence = 1 / sum(exp(costs[best] - cost) for cost in costs.values())
        return _wide(best, min(confidence, SURE), Evidence.STATISTICS, settings)
    if best is PLAIN and not binary.is_framed(window) and not window.isascii():
        return None if opening_costs.has_noise(model, window, settings) else PLAIN
    return best


def _wide(form: str, confidence: float, evidence: Evidence, settings: Settings) -> Opening:
    return Opening(Layout.WIDE, settings.answer(form, confidence, evidence), form)


def _judge_noise(head: bytes, settings: Settings, force: bool, final: bool) -> Opening | None:
    if not settings.allows_ascii_layout():
        return _BINARY
    start = noise.text_start(head, force, partial(_is_legacy_text, settings))
    if start is not None:
        return Opening(Layout.ASCII, noise=start)
    return _BINARY if final or noise.is_endless(head) else None


def _is_legacy_text(settings: Settings, run: bytes) -> bool:
    model = loaded()
    from stream_detect._probers import opening_costs

    return opening_costs.is_legacy_text(model, settings, run)
