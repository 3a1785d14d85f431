"""Kinds of ordinary text that the sources lack, made from the text that they have.

The sources are recent, and were written for proportional fonts. Files in legacy encodings are
older: they are laid out with spaces, drawn with double lines, and full of prices and measures.
"""

import random
import re
import unicodedata
from itertools import permutations

from training import kinds
from training.neighbours import File

#: "#" stands for a number and "@" for a word. A form that is common is listed more than once.
_SYMBOLS = (
    *("€#", "# €", "# €", "#€", "€ #", "£#", "£#", "£#", "# £", "(€)", "# k€"),
    *("#°", "#°C", "# °C", "# (°C)", "#°F", "#°N", "n°#", "N° #", "nº #", "#º", "#ª"),
    *("# m²", "#m²", "# km²", "# m³", "# µs", "#µm", "# µg", "# (µg m³)"),
    *("±#", "# ± #", "#×#", "#½", "§ #", "§#", "№ #", "№#", "# | #", "# | #", "#|#"),
    *("© #", "© #", "©#", "@®", "@®", "@® @", "@™", "• @", "• @", "· @", "@ » @", "@´s"),
    *("@……………#", "@……………. #", "@ ………………", "@ ········ #", "@†", "† #"),
)
#: The units that English data and manuals have, and the places in which they stand.
_UNITS = """
    °C °C °C °C °F °F °K ºC ºC ºF ° ° º °N °S °E °W °/s µs µs µm µm µg µg µl µL µL µA µF µV µM µH
    µS µW µT µPa µmol µg/L µS/cm µg/m³ m² m² m³ m³/h cm² cm³ mm² km² ft² in² m/s² W/m² kg/m³ R²
    N·m N·m N·s Pa·s mPa·s kW·h A·h V·A kg·m² ‰ €
""".split()  # noqa: SIM905
_MEASURES = (
    *("#u", "#u", "#u", "# u", "# u", "#u.", "#u)"),
    *("@ (u)", "@ (u)", "@ [u]", "@(u)", "@_u", "u"),
)
_CLAIMS = (
    *("±#", "# ± #", "#×#", "© #", "@®", "@® @", "@™"),
    *("@s’", "@’s", "“@”", "# – #", "£#", "#½", "#¢"),
)
_SPACES = (" ", " ", " ", "\xa0", "\xa0", "\xa0 ", " \xa0", "\xa0\xa0")
_NARROW = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0xFF61, 0xFFA0)}

#: Grave, acute, circumflex, tilde and diaeresis, in the orders in which people type them.
_ORDERS_OF_ACCENTS = (
    "\u0300\u0301\u0302\u0303\u0308",
    "\u0301\u0300\u0302\u0303\u0308",
    "\u0301\u0300\u0303\u0302\u0308",
)
#: As alphabets end, and as keyboards have them.
_OWN_ORDERS = "æøå", "åäö", "äöüß", "õäöü", "ěščřžýáíé", "ğüşıöç", "čćžšđ"

_WORD = re.compile("[A-Za-z]{3,}")
_CJK_WORD = re.compile("[\u3041-\u30fa\u30fc\u4e00-\u9fff\uac00-\ud7a3]{1,4}")
_NUMERAL = re.compile("[〇零一二三四五六七八九十]{2,}([\u4e00-\u9fff])")
_COUNTERS = "".join(kinds.COUNTERS.values())
_WIDE_SPACE = "\u3000"
#: Rows of a page in a fixed-width font: "w" is a word, "_" some ideographic spaces, and "=" a rule.
_ROWS = (
    *("_w", "_w", "_ww，ww。", "_w_", "_w_w", "w_w_w", "w_", "_", "_w：_w", "w：_#", "_#", "_#_#_"),
    *("=", "=", "_=", "=w=", "_w=w=w_", "_｜_", "_｜_｜_", "_／_＼_", "_↑_↓_", "w→w←w"),
    *("│_w_│", "│w_│w_│", "┃_w_┃", "_│_│_", "_┌──┬──┐_", "_└──┴──┘_", "├──┼──┤", "┏━━┓_┗━━┛"),
    *("【w】_w", "《w》", "〔w〕", "（#）_w", "１．w_", "_・w", "■_w", "●w", "◆w", "★w☆", "※w"),
)
#: Those who type CJK leave its punctuation among ASCII words too.
_BETWEEN_WORDS = "，，、：（）。→" + " " * 80
_RULES = "───━━═＝＝－－――——＊…・～＿■□★☆◆◇●○※▲▼"


def in_every_weight(drawing: File) -> list[File]:
    """Today's drawings have light lines; those of DOS were often double, and CJK ones heavy."""
    tables = {}, kinds.redrawn("DOUBLE"), kinds.redrawn("HEAVY")
    return [drawing._replace(evidence=drawing.evidence.translate(table)) for table in tables]


def with_symbols(file: File) -> File:
    """Its numbers as prices and measures, and its words as brands and items of a list.

    These are common in data and on the web, and rare in manuals.
    """
    chance, words = random.Random(file.evidence), _WORD.findall(file.evidence)
    numbers = re.findall(r"(\S?)(?<![\w.])(\d+)(\.?)(?= )", file.evidence) if words else []
    forms = [
        before
        + chance.choice(_SYMBOLS).replace("#", number).replace("@", chance.choice(words))
        + after
        for before, number, after in numbers
    ]
    return _with_words(file, forms)


def measures(file: File) -> File:
    """Its words as the names of measurements, as in the header of a table, and as brands."""
    chance = random.Random(file.evidence)
    forms = [
        chance.choice(_MEASURES if chance.random() < 0.7 else _CLAIMS)
        .replace("u", chance.choice(_UNITS))
        .replace("#", str(chance.randrange(100)))
        .replace("@", word)
        for word in _WORD.findall(file.evidence)
    ]
    return _with_words(file, forms)


def letter_lists(letters: str) -> list[str]:
    """The ways in which programs list a language's letters, to check a name or to strip accents."""

    def by_base(accents: str) -> str:
        parts = {letter: unicodedata.normalize("NFD", letter) for letter in letters}
        return "".join(sorted(letters, key=lambda c: (parts[c][0], accents.find(parts[c][1:]))))

    orders = ["".join(sorted(letters)), *map(by_base, _ORDERS_OF_ACCENTS)]
    orders += ["".join(sorted(order, key=_is_consonant)) for order in orders]
    orders += [order for order in _OWN_ORDERS if set(order) <= set(letters)] * 4
    lists = []
    for small in orders:
        capitals = [c.upper() if len(c.upper()) == 1 else "" for c in small.replace("ı", "İ")]
        lists += [small, small, small + "".join(capitals), "".join(capitals) + small]
        lists += ["".join(map(str.__add__, *two)) for two in permutations((small, capitals))]
    return lists


def _is_consonant(letter: str) -> bool:
    return unicodedata.normalize("NFD", letter)[0] not in "aeiouy"


def with_no_breaks(file: File) -> File:
    """With some of its spaces as the no-break ones that mail and web editors leave behind."""
    chance = random.Random(file.evidence)
    return file._replace(evidence=re.sub(" ", lambda _: chance.choice(_SPACES), file.evidence))


def half_width(text: str) -> str:
    """The katakana words, as banks and old terminals write them."""
    words = " ".join(re.findall("[\u30a1-\u30fc]{2,}", text))
    return f" {unicodedata.normalize('NFD', words).translate(_NARROW)} "


def units_of_count(text: str) -> str:
    """What follows each number that is spelled out, such as 年. In a table, it follows digits."""
    return " ".join(_NUMERAL.findall(text))


def cjk_words(file: File) -> list[str]:
    return _CJK_WORD.findall(file.evidence)


def laid_out(file: File) -> File:
    """Its CJK words indented, in columns, between rules and in frames."""
    chance, words = random.Random(file.evidence), cjk_words(file)

    def filled(slot: re.Match[str]) -> str:
        if slot[0] == "w":
            return chance.choice(words)
        if slot[0] == "#":
            return str(chance.randrange(100))
        if slot[0] == "_":
            return _WIDE_SPACE * chance.choice((1, 1, 2, 2, 3, 4, 6, 9, 14))
        return chance.choice(_RULES) * chance.randint(2, 10)

    rows = chance.choices(_ROWS, k=len(words) // 8)
    return _with_words(file, [re.sub("[w#_=]", filled, row) for row in rows])


def in_markup(markup: File, words: list[str]) -> File:
    """The file's markup, code or table, with `words` in place of all that is not ASCII."""
    chance = random.Random(markup.evidence)
    text = re.sub(
        "[A-Za-z]*(?:[^\0-\x7f][A-Za-z]*)+", lambda _: chance.choice(words), markup.evidence
    )
    counters = [word[0] for word in chance.sample(words, 100) if word[0] in _COUNTERS] or [""]
    text = re.sub(r"(?<=\d)(?= )", lambda _: chance.choice(counters), text)
    text = re.sub(r"(?<=\w) (?=\w)", lambda _: chance.choice(_BETWEEN_WORDS), text)
    return markup._replace(evidence=text)


def _with_words(file: File, words: list[str]) -> File:
    return file._replace(evidence=f" {' '.join(words)} ")
