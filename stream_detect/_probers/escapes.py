"""Finds where 7-bit data stops being ASCII and becomes ISO-2022 or HZ.

Terminals use escapes too, and Lisp and templates use `~{`, so an opening counts only together
with the start of its text.
"""

from stream_detect._probers.patterns import compiled

_Found = tuple[int, str | None]

_ESC, _TILDE = 0x1B, 0x7E
_OPENING = (
    rb"\x1b(?!\[|\(B)(?:"  # a terminal's commonest escapes are dismissed first
    rb"(?P<iso2022_jp>(?:&@\x1b)?\$(?:[@AB]|\([ABCDOPQ])[!-~]{2}|\(I[!-_]|\(J[ -~]|\.[AF]\x1bN)"
    rb"|(?P<iso2022_kr>\$\)C)"
    rb"|(?P<iso2022_cn>\$(?:\)[AG]|\*H|\+[I-M]))"
    rb"|(?P<cut>(?:&(?:@\x1b?)?|(?:&@\x1b)?\$(?:[()*+]|(?:[@AB]|\([ABCDOPQ])[!-~]?)?"
    rb"|\([IJ]?|\.(?:[AF]\x1b?)?)?\Z))"
)
_HZ_OPENING = (
    rb"~(?:\{(?:(?P<open>(?:[!-w][!-~]){8})|(?P<closed>(?:[!-w][!-~]){1,7})~\})"
    rb"|(?P<cut>(?:\{(?:[!-w][!-~]){0,7}[!-w~]?)?\Z))"
)
#: GB 2312 puts its symbols and its 3,755 everyday characters in the rows up to this one.
_LAST_COMMON_ROW = 0x57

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
    match = compiled(_OPENING).search(data, start)
    if not match:
        return len(data), None
    if match.lastgroup == "cut":
        return len(data) if final else match.start(), None
    assert match.lastgroup
    return match.start(), iso2022_jp_variant(match[0], match.lastgroup)


def _find_hz(data: bytes, start: int, final: bool) -> _Found:
    pattern = compiled(_HZ_OPENING)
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
