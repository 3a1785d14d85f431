"""Sorts the sample of real files into genres, and mixes the counts that each model learns from.

Text has words. A drawing is mostly lines and blocks. A table is mostly symbols and letters that
stand alone, as in alphabets, key maps and source code.
"""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from stream_detect._model.format import ANY_LANGUAGE as ANY
from training import derived, kinds, neighbours
from training.kinds import IDS
from training.languages import CJK, LANGUAGES, OTHER_SCRIPTS
from training.neighbours import IS_LETTER, Counts, File

TEXT, DRAWING, TABLE = "text", "drawing", "table"
#: Text whose fields are separated by a symbol, as in ID¬NAME. It is modelled as a table is.
FIELDS = "fields"
CJK_TABLE = "CJK table"
#: A language's letters in a row, as source code has them.
ALPHABET = "alphabet"
#: English whose only high bytes are units and signs.
MEASURES = "en/measures"
_HALF_WIDTH, _SYMBOLS, _NO_BREAKS = "half-width", "symbols", "no-break spaces"
_OTHER_SCRIPTS = "other scripts"
_PROSE = ("sentences", "interface")


def _cjk_mixture(tag: str) -> dict[str, float]:
    return {f"{tag} laid out": 0.08, f"{tag} in markup": 0.2, TABLE: 0.02, DRAWING: 0.01}


#: What each model's own files lack, and the share of it that is mixed in.
MIXTURES = {
    "en": {_SYMBOLS: 0.01, _NO_BREAKS: 0.05},
    TEXT: {_SYMBOLS: 0.004, _NO_BREAKS: 0.003, TABLE: 0.02, DRAWING: 0.005},
    MEASURES: {"en": 0.2},
    TABLE: {TEXT: 0.05, DRAWING: 0.02},
    DRAWING: {TABLE: 0.05},
    ANY: {MEASURES: 0.05, _OTHER_SCRIPTS: 0.1, "ja laid out": 0.004, TABLE: 0.2, DRAWING: 0.02},
    "ja": {_HALF_WIDTH: 0.008, **_cjk_mixture("ja")},
    "ko": {"zh-Hant": 0.01, **_cjk_mixture("ko")},
    "zh-Hans": {"ja": 0.005, **_cjk_mixture("zh-Hans")},
    "zh-Hant": {"ja": 0.005, **_cjk_mixture("zh-Hant")},
}
_ANY_OTHER = {_SYMBOLS: 0.004, _NO_BREAKS: 0.003}


def genre_of(file: File) -> str:
    found = IDS[kinds.units(file.evidence)]
    beyond_ascii = np.count_nonzero(found >= 128)
    if np.isin(found, kinds.ids(*kinds.DRAWING)).sum() > beyond_ascii / 2:
        return DRAWING
    starts_word = np.convolve(IS_LETTER[found], np.ones(3), "same") == 3
    in_words = np.convolve(starts_word, np.ones(3), "same") > 0
    in_words |= np.isin(found, kinds.ids(*kinds.CJK_SCRIPTS))
    return TEXT if np.count_nonzero(in_words[found >= 128]) > beyond_ascii / 3 else TABLE


def count_files(corpus: Path) -> dict[str, Counts]:
    """By genre, by language, and for each derived kind of text."""
    files = [File(*row) for row in json.loads((corpus / "files.json").read_bytes())]
    groups = defaultdict(list)
    for file in files:
        if file.language in OTHER_SCRIPTS:
            groups[_OTHER_SCRIPTS].append(file)
            continue
        genre = TEXT if file.package.startswith(_PROSE) else genre_of(file)
        groups[genre].append(file)
        if genre != DRAWING and file.language in LANGUAGES:
            groups[file.language].append(file)
    groups[DRAWING] = [one for file in groups[DRAWING] for one in derived.in_every_weight(file)]
    groups[_SYMBOLS] = list(map(derived.with_symbols, groups[TEXT]))
    groups[MEASURES] = list(map(derived.measures, groups["en"]))
    groups[_NO_BREAKS] = list(map(derived.with_no_breaks, groups["en"]))
    groups[_HALF_WIDTH] = [
        file._replace(evidence=derived.half_width(file.evidence)) for file in groups["ja"]
    ]
    markup = [file for file in groups["en"] if not file.package.startswith(_PROSE)]
    for tag in CJK:
        words = [word for file in groups[tag] for word in derived.cjk_words(file)]
        groups[f"{tag} laid out"] = list(map(derived.laid_out, groups[tag]))
        groups[f"{tag} in markup"] = [derived.in_markup(file, words) for file in markup]
    return {name: neighbours.count(group) for name, group in groups.items()}


def mixed(counts: dict[str, Counts], name: str) -> Counts:
    """A language that has no files of its own, as "any" has none, takes those of all the others."""
    total = counts.get(name, counts[TEXT])
    for other, share in MIXTURES.get(name, _ANY_OTHER).items():
        total = total.plus(counts[other], share)
    return total
