"""Finds where 7-bit data stops being ASCII and becomes ISO-2022 or HZ.

Terminals use escapes too, and Lisp, WDL and templates use `~{`. So an opening counts only with a
run of characters that is closed on the same line, or that is too long to be anything else.
"""

from typing import Self

from stream_detect import _tuning
from stream_detect._hints import Settings
from stream_detect._probers.patterns import compiled

_Found = tuple[int, str | None]

_ESC, _TILDE = 0x1B, 0x7E
_TWO_BYTE_SET = rb"(?:[@AB]|\([ABCDOPQ])"
_ISO2022_RUN = (
    rb"\x1b(?!\[|\(B)(?:"  # a terminal's commonest escapes are dismissed first
    rb"(?P<iso2022_jp>(?:&@\x1b)?\$%b(?:[!-~]{8}|(?:[!-~]{2})+\x1b)"
    rb"|\(I(?:[!-_]{8}|[!-_]+\x1b)|\(J[ -~]{0,80}\x1b[($]|\.[AF]\x1bN)"
    rb"|(?P<iso2022_kr>\$\)C)"
    rb"|(?P<iso2022_cn>\$(?:\)[AG]|\*H|\+[I-M]))"
    rb"|(?P<cut>(?:&(?:@\x1b?)?|(?:&@\x1b)?\$(?:[()*+]|%b[!-~]*)?"
    rb"|\((?:I[!-_]*|J[ -~]{0,80}\x1b?)?|\.(?:[AF]\x1b?)?)?\Z))"
) % (_TWO_BYTE_SET, _TWO_BYTE_SET)
_HZ_RUN = (
    rb"~(?:\{(?:(?P<open>(?:[!-w][!-~]){48})|(?P<closed>(?:[!-w][!-~]){1,47}+)~\})"
    rb"|(?P<cut>(?:\{(?:[!-w][!-~]){0,47}+[!-w~]?)?\Z))"
)
#: GB 2312 puts its symbols and its 3,755 everyday characters in the rows up to this one.
_LAST_COMMON_ROW = 0x57
#: Names and paths are made of these. More than a third of the bytes of Chinese in HZ are not.
_NAME_BYTES = rb"[\w./{}~-]"

#: Narrowest first, each with the designators that it adds to plain ISO-2022-JP.
_JP_VARIANTS: dict[str, set[bytes]] = {
    "iso2022_jp": set(),
    "iso2022_jp_1": {b"$(D"},
    "iso2022_jp_ext": {b"$(D", b"(I"},
    "iso2022_jp_2": {b"$(D", b"$A", b"$(A", b"$(C", b".A", b".F"},
    "iso2022_jp_2004": {b"$(Q", b"$(P"},
    "iso2022_jp_3": {b"$(O", b"$(P"},
}
_JP_ADDITION = rb"\x1b(\$\([ACDOPQ]|\$A|\(I|\.[AF])"


class EscapeProber:
    """Feed it a stream from the start until `done`; `encoding` is then what its escapes show."""

    __slots__ = ("_settings", "_unread", "done", "encoding")

    def __init__(self, settings: Settings, unread: bytes = b"") -> None:
        self._settings = settings
        #: What may be the start of a run.
        self._unread = unread
        self.done = False
        self.encoding: str | None = None

    def copy(self) -> Self:
        return type(self)(self._settings, self._unread)

    def feed(self, chunk: bytes) -> None:
        data = self._unread + chunk
        if _ESC not in data and _TILDE not in data:
            self.done = not data.isascii()
            return
        start, name = find_escape(data, 0, hz=self._settings.allows("hz"), final=False)
        is_seven_bit = data[:start].isascii()
        self.done = bool(name) or not is_seven_bit
        if name and is_seven_bit and self._settings.allows(name):
            self.encoding = name
        self._unread = data[start:]


def may_be_escaped(head: bytes) -> bool:
    """Whether a stream that starts so may yet show an opening before its first high byte."""
    return _ESC in head or _TILDE in head or head.isascii()


def is_escaped(name: str) -> bool:
    return name.startswith(("iso2022", "hz"))


def find_escape(data: bytes, start: int, *, hz: bool, final: bool) -> _Found:
    """Find the first opening at or after `start`, and name its encoding.

    The name is None if the bytes at the index are too few to tell, and the index is `len(data)`
    if there is nothing.
    """
    found: _Found = len(data), None
    if _ESC in data:
        found = _find_iso2022(data, start, final)
    if hz and _TILDE in data:
        tilde = _find_hz(data, start, final)
        if tilde[0] < found[0]:
            return tilde
    return found


def _find_iso2022(data: bytes, start: int, final: bool) -> _Found:
    match = compiled(_ISO2022_RUN).search(data, start)
    if not match:
        return len(data), None
    if match.lastgroup == "cut":
        return len(data) if final else match.start(), None
    assert match.lastgroup
    return match.start(), iso2022_jp_variant(match[0], match.lastgroup)


def _find_hz(data: bytes, start: int, final: bool) -> _Found:
    pattern = compiled(_HZ_RUN)
    while match := pattern.search(data, start):
        if match.lastgroup != "cut":
            if _is_chinese(match["open"] or match["closed"], closed=bool(match["closed"])):
                return match.start(), "hz"
        elif not final:
            return match.start(), None
        start = match.start() + 1
    return len(data), None


def _is_chinese(pairs: bytes, closed: bool) -> bool:
    rows = pairs[::2]
    common = sum(row <= _LAST_COMMON_ROW for row in rows)
    # The closing mark is evidence too, enough to break a tie.
    if 2 * common + closed <= len(rows):
        return False
    if not closed and len(compiled(_NAME_BYTES).findall(pairs)) > _tuning.HZ_NAME_SHARE * len(
        pairs
    ):
        return False
    return "\ufffd" not in (b"~{" + pairs).decode("hz", "replace")


def iso2022_jp_variant(data: bytes, current: str) -> str:
    """The narrowest codec that covers `current` and the designators in `data`.

    Where no codec of Python's covers them all, the earlier ones win.
    """
    if current not in _JP_VARIANTS:
        return current
    for designator in dict.fromkeys(compiled(_JP_ADDITION).findall(data)):
        needed = _JP_VARIANTS[current] | {designator}
        current = next((name for name, has in _JP_VARIANTS.items() if needed <= has), current)
    return current
