"""Sorts the sample of real files, and derives from it what it lacks.

Files fall into three genres. Text has words. A drawing is mostly lines and blocks. A table is
mostly symbols and letters that stand alone, as in alphabets, key maps and source code.
"""

import json
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from stream_detect._model.characters import ANY_LANGUAGE as ANY
from training import kinds, neighbours
from training.kinds import IDS
from training.languages import LANGUAGES, UNICODE
from training.neighbours import IS_LETTER, Counts, File

TEXT, DRAWING, TABLE = "text", "drawing", "table"
_HALF_WIDTH, _AMOUNTS, _NO_BREAKS = "half-width", "amounts", "no-break spaces"
_PROSE = ("sentences", "interface")
#: What each model's own files lack, and the share of it that is mixed in.
MIXTURES = {
    "en": {_AMOUNTS: 0.01, _NO_BREAKS: 0.1},
    TEXT: {_AMOUNTS: 0.004, _NO_BREAKS: 0.003, TABLE: 0.02, DRAWING: 0.005},
    TABLE: {TEXT: 0.05, DRAWING: 0.02},
    DRAWING: {TABLE: 0.05},
    ANY: {_AMOUNTS: 0.004, TABLE: 0.2, DRAWING: 0.02},
    "ja": {_HALF_WIDTH: 0.02, TABLE: 0.02, DRAWING: 0.02},
    "ko": {"zh-Hant": 0.01, TABLE: 0.02, DRAWING: 0.02},
    "zh-Hans": {"ja": 0.005, TABLE: 0.02, DRAWING: 0.02},
    "zh-Hant": {"ja": 0.005, TABLE: 0.02, DRAWING: 0.02},
}
_ANY_OTHER = {_AMOUNTS: 0.004}

_FORMS = "€#,# €,# €,#€,€ #,£#,£#,#°,# °C,# m²,# µs,© #,§ #,# | #,# | #,#|#"
_SPACES = (" ", " ", " ", "\xa0", "\xa0", "\xa0 ", " \xa0", "\xa0\xa0")
_NARROW = {ord(UNICODE.normalize("NFKC", chr(code))): code for code in range(0xFF61, 0xFFA0)}


def genre_of(file: File) -> str:
    found = IDS[kinds.units(file.evidence)]
    beyond_ascii = np.count_nonzero(found >= 128)
    if np.isin(found, kinds.ids(*kinds.DRAWING)).sum() > beyond_ascii / 2:
        return DRAWING
    starts_word = np.convolve(IS_LETTER[found], np.ones(3), "same") == 3
    in_words = np.convolve(starts_word, np.ones(3), "same") > 0
    in_words |= np.isin(found, kinds.ids(*kinds.CJK_SCRIPTS))
    return TEXT if np.count_nonzero(in_words[found >= 128]) > beyond_ascii / 3 else TABLE


def in_every_weight(drawings: list[File]) -> list[File]:
    """Today's drawings have light lines; those of DOS were often double, and CJK ones heavy."""
    tables = {}, kinds.redrawn("DOUBLE"), kinds.redrawn("HEAVY")
    return [file._replace(evidence=file.evidence.translate(t)) for file in drawings for t in tables]


def with_amounts(file: File) -> File:
    """Its numbers as prices, measures and columns, which are common in data and rare in manuals."""
    chance = random.Random(file.evidence)
    numbers = re.findall(r"(\S?)(?<![\w.])(\d+)(\.?)(?= )", file.evidence)
    words = [
        before + chance.choice(_FORMS.split(",")).replace("#", number) + after
        for before, number, after in numbers
    ]
    return file._replace(evidence=f" {' '.join(words)} ")


def with_no_breaks(file: File) -> File:
    """With some of its spaces as the no-break ones that mail and web editors leave behind."""
    chance = random.Random(file.evidence)
    return file._replace(evidence=re.sub(" ", lambda _: chance.choice(_SPACES), file.evidence))


def half_width(text: str) -> str:
    """The katakana words, as banks and old terminals write them."""
    words = " ".join(re.findall("[\u30a1-\u30fc]{2,}", text))
    return f" {UNICODE.normalize('NFD', words).translate(_NARROW)} "


def count_files(corpus: Path) -> dict[str, Counts]:
    """By genre, by language, and for each derived kind of text."""
    files = [File(*row) for row in json.loads((corpus / "files.json").read_bytes())]
    groups = defaultdict(list)
    for file in files:
        genre = TEXT if file.package.startswith(_PROSE) else genre_of(file)
        groups[genre].append(file)
        if genre != DRAWING and file.language in LANGUAGES:
            groups[file.language].append(file)
    groups[DRAWING] = in_every_weight(groups[DRAWING])
    groups[_AMOUNTS] = list(map(with_amounts, groups[TEXT]))
    groups[_NO_BREAKS] = list(map(with_no_breaks, groups["en"]))
    groups[_HALF_WIDTH] = [
        file._replace(evidence=half_width(file.evidence)) for file in groups["ja"]
    ]
    return {name: neighbours.count(group) for name, group in groups.items()}


def mixed(counts: dict[str, Counts], name: str) -> Counts:
    total = counts[TEXT if name == ANY else name]
    for other, share in MIXTURES.get(name, _ANY_OTHER).items():
        total = total.plus(counts[other], share)
    return total
