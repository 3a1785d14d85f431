"""Finds where 7-bit data stops being ASCII and becomes ISO-2022 or HZ.

Terminals use escapes too, and Lisp, WDL and templates use `~{`. So an opening counts only with a
run of characters that is closed on the same line, or that is too long to be anything else.
"""

from stream_detect._encodings.patterns import compiled
from stream_detect._model.format import UNIT
from stream_detect._probers.distribution import distribution

#: What `escape_at` gives while the bytes are too few to tell.
UNDECIDED = "undecided"

_TWO_BYTE_SET = rb"(?:[@AB]|\([ABCDOPQ])"
_ISO2022_RUN = (
    rb"\x1b(?!\[|\(B)(?:"  # a terminal's commonest escapes are dismissed first
    rb"(?P<iso2022_jp>(?:&@\x1b)?\$%b(?:[!-~]{8}|(?:[!-~]{2})+\x1b)"
    rb"|\(I(?:[!-_]{8}|[!-_]+\x1b)|\(J[ -~]{0,80}\x1b[($]|\.[AF]\x1bN)"
    # DICOM puts the same designators before 8-bit text, where they select nothing.
    rb"|(?P<iso2022_kr>\$\)C(?=[\0-\x7f]))"
    rb"|(?P<iso2022_cn>\$(?:\)[AG]|\*H|\+[I-M])(?=[\0-\x7f]))"
    rb"|(?P<cut>(?:&(?:@\x1b?)?|\$[)*+][A-M]|(?:&@\x1b)?\$(?:[()*+]|%b[!-~]*)?"
    rb"|\((?:I[!-_]*|J[ -~]{0,80}\x1b?)?|\.(?:[AF]\x1b?)?)?\Z))"
) % (_TWO_BYTE_SET, _TWO_BYTE_SET)
_HZ_RUN = (
    rb"~(?:\{(?:(?P<open>(?:[!-w][!-~]){48})|(?P<closed>(?:[!-w][!-~]){1,47}+)~\})"
    rb"|(?P<cut>(?:\{(?:[!-w][!-~]){0,47}+[!-w~]?)?\Z))"
)
#: Nats. Chinese in HZ costs less than the first for each character, and saves the second in all.
#: Names and paths between the same marks read as rare characters, which cost more.
_HZ_CHARACTER, _HZ_SAVING = 10.5, 2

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


def escape_at(data: bytes, start: int, stop: int) -> str | None:
    """The encoding that opens at `start`, if any does, judged by the bytes up to `stop`."""
    is_hz = data.startswith(b"~", start)
    match = compiled(_HZ_RUN if is_hz else _ISO2022_RUN).match(data, start, stop)
    if not (match and match.lastgroup):
        return None
    if match.lastgroup == "cut":
        return UNDECIDED
    if is_hz:
        return "hz" if _is_chinese(match[match.lastgroup]) else None
    return iso2022_jp_variant(match[0], match.lastgroup)


def _is_chinese(pairs: bytes) -> bool:
    text = (b"~{" + pairs).decode("hz", "replace")
    cost = distribution("zh-Hans").cost("的" + text) / UNIT
    return "\ufffd" not in text and cost + _HZ_SAVING <= _HZ_CHARACTER * len(text)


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
