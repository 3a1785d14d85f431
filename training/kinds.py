"""Sorts every character into a kind: its script if it is a letter, and otherwise its job.

Each ASCII character is a kind of its own. Which kinds follow which is learnt in `neighbours.py`.
"""

import re
import unicodedata

import numpy as np

from training.languages import script_of

PLANE = [chr(code) for code in range(0x10000)]

#: The letters that follow a number, as its unit or to say what it counts.
COUNTERS = {
    "CJK counter": "年月日時时分秒天週周円元個个人名件号號回歳岁歲度万萬億亿点點枚台次頁页章期倍",
    "HANGUL counter": "년월일시분초원명개회호세장절층건만억",
}
CJK_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL", *COUNTERS)
#: The scripts that single-byte encodings have.
ALPHABETS = ("LATIN", "LATIN word", "CYRILLIC", "GREEK", "ARABIC", "HEBREW", "THAI")
#: The other living scripts, by the first word of their letters' names: OL is Ol Chiki, NEW Tai Lue.
OTHER_SCRIPTS = (
    *("DEVANAGARI", "BENGALI", "TAMIL", "TELUGU", "GUJARATI", "GURMUKHI", "KANNADA", "MALAYALAM"),
    *("SINHALA", "ARMENIAN", "GEORGIAN", "ETHIOPIC", "KHMER", "LAO", "MYANMAR", "ORIYA", "TIBETAN"),
    *("THAANA", "SYRIAC", "MONGOLIAN", "CHEROKEE", "CANADIAN", "TIFINAGH", "NKO", "YI", "BOPOMOFO"),
    *("OL", "MEETEI", "VAI", "TAI", "NEW", "LISU", "BALINESE", "JAVANESE", "SUNDANESE", "CHAM"),
)
SCRIPTS = (*CJK_SCRIPTS, *ALPHABETS, *OTHER_SCRIPTS)
_IN_LEGACY = {*CJK_SCRIPTS, *ALPHABETS} - {"HALFWIDTH"}
_NAMED = {
    "curly apostrophe": "’",
    "quote": "“”‘«»‹›",
    "opener": "¿¡",
    "low quote": "„‚",
    "dash": "–—―־‐‑",
    "ellipsis": "…‥",
    "soft hyphen": "\xad",
    "degree": "°ºª‰′″℃",
    "power": "²³¹",
    "trade mark": "®™",
    "bullet": "•‧∙",
    "middle dot": "·",
    "sign": "©§№¶†‡",
    "micro": "µ",
    "script stop": "،؛؟۔।॥",
    "accent": "ˆˇˉ",
    "shape": "※",
    "rare": "ƒ¤¦",
    "wide space": "\u3000",
    "wide stop": "、。，．：；！？｡､",
    "CJK": "々〆〇",
    **COUNTERS,
    # These stand alone as words, in French and Italian, and few other accented letters do.
    "LATIN word": "àèÀÈ",
}
_RANGES = {
    "block": "[\u2580-\u259f]",
    "shape": "[\u2139\u231a\u231b\u23e9-\u23fa\u25a0-\u27bf\u2800-\u28ff\u2b00-\u2b59\ufe0f]",
    "arrow": "[\u2190-\u21ff\u27f0-\u27ff\u2900-\u297f]",
    "LATIN": "[\u0300-\u036f]",
    "sign": "[\u2160-\u217f\u2460-\u24ff\u3200-\u33ff]",
    "wide letter": "[０-９Ａ-Ｚａ-ｚ]",
    "HALFWIDTH": "[\uff66-\uff9f]",
    "KATAKANA": "[\u30a1-\u30fa\u30fc-\u30fe]",
}
_WIDE = re.compile("[\u3000-\u303f\u30fb\ufe30-\ufe6f\uff01-\uff65\uffe0-\uffe6]")
_CATEGORIES = {
    **dict.fromkeys(("Cn", "Cc"), "invalid"),
    **dict.fromkeys(("Zs", "Cf"), "no-break"),
    **{"Cs": "surrogate", "Sc": "currency", "Sm": "maths", "No": "maths", "Sk": "accent"},
}
_WEIGHTS = {"DOUBLE": "double", "HEAVY": "heavy"}


def _box_kind(char: str) -> str:
    """A piece of box drawing is known by the lines that leave it to the left and to the right."""
    arms, weight = {"LEFT": "none", "RIGHT": "none"}, "light"
    name = re.sub(r"\w+ DASH|DIAGONAL.*", "", unicodedata.name(char))
    for part in name.split(" AND "):
        weight = next((_WEIGHTS[word] for word in part.split() if word in _WEIGHTS), weight)
        weight = "light" if re.search("LIGHT|SINGLE", part) else weight
        arms |= {side: weight for side in arms if side in part or "HORIZONTAL" in part}
    is_mixed = "none" not in arms.values() and arms["LEFT"] != arms["RIGHT"]
    return "rare" if is_mixed else "box {LEFT} {RIGHT}".format_map(arms)


def _kind(char: str) -> str:
    category = unicodedata.category(char)
    if named := next((kind for kind, chars in _NAMED.items() if char in chars), None):
        return named
    if "\u2500" <= char <= "\u257f":
        return _box_kind(char)
    if ranged := next((kind for kind, chars in _RANGES.items() if re.match(chars, char)), None):
        return ranged
    if _WIDE.match(char) and category != "Cn":
        return {"Ps": "wide opening", "Pe": "wide closing"}.get(category, "wide mark")
    if char == "\ufffd":
        return "invalid"
    script = script_of(char)
    # Where no legacy encoding has a script, its digits and marks can go with its letters.
    if script in OTHER_SCRIPTS or (script in _IN_LEGACY and category[0] in "LM"):
        return script
    return _CATEGORIES.get(category, "rare")


_KINDS = [_kind(char) for char in PLANE[128:]]
MARKS = sorted(set(_KINDS) - set(SCRIPTS))
NAMES = [*PLANE[:128], *SCRIPTS, *MARKS]
ID = {name: index for index, name in enumerate(NAMES)}
#: The kind of each UTF-16 unit.
IDS = np.array([*range(128), *map(ID.__getitem__, _KINDS)], np.uint8)
DRAWING = [name for name in MARKS if name.startswith(("box", "block"))]


def ids(*names: str) -> list[int]:
    return [ID[name] for name in names]


def units(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-16-le"), "<u2")


def redrawn(weight: str) -> dict[int, str]:
    """A table for `str.translate` that turns light lines into DOUBLE or HEAVY ones."""
    names = {unicodedata.name(char): char for char in PLANE[0x2500:0x2580]}
    return {
        ord(char): names.get(name.replace("ARC ", "").replace("LIGHT", weight), char)
        for name, char in names.items()
    }
