"""Train the packed model from a folder with one text file per language."""

import argparse
import hashlib
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stream_detect._encodings.records import ENCODINGS, INDEX, Encoding, Kind
from stream_detect._model import format
from stream_detect._model.characters import ANY_LANGUAGE as ANY
from stream_detect._model.format import FOREIGN, MAX_COST, UNIT
from training import characters, lexicon
from training.characters import Characters
from training.languages import (
    CJK,
    LANGUAGES,
    POINTED_HEBREW,
    VISUAL_HEBREW,
    count_words,
    read_lines,
    spellings,
    tag_of,
)
from training.letters import Letters
from training.repertoires import EBCDIC_TO_ASCII, repertoire

#: Priors, in nats, for what is less usual than an encoding's own languages in ordinary case.
_UNLISTED_LANGUAGE = -3.0
_CAPITALS = -3.0
_SPELLINGS = {VISUAL_HEBREW: -1.0, POINTED_HEBREW: -4.0}
#: Romanian letters have the same bytes here as in cp1250, which is what files nearly always are.
#: No amount of text could settle that doubt, so only ISO-8859-16's own quotation marks raise it.
_LOOKALIKES = {("iso8859-16", "ro"): -8.0}
#: Rarer encodings do without an all-capitals variant, which keeps the pair table narrow.
_CAPITALS_FROM_PRIOR = -1.0

#: The chance of a capital after a caseless, a small and a capital letter: ordinary text, then
#: text in capitals, whose ASCII surroundings may still be small.
_CAPITAL_AFTER = np.array([[0.2, 0.002, 0.4], [0.85, 0.002, 0.99]])


class Hypothesis(NamedTuple):
    encoding: Encoding
    spelling: str
    prior: float
    capitals: bool = False


def quantize(nats: np.ndarray, step: int = 1) -> np.ndarray:
    """To the model's unit. A coarser step packs smaller."""
    return np.clip(np.rint(nats * UNIT / step) * step, -MAX_COST, MAX_COST).astype(np.int8)


def unsigned(costs: np.ndarray) -> np.ndarray:
    return costs.clip(0).astype(np.uint8)


def hypotheses(letters: dict[str, Letters]) -> list[Hypothesis]:
    """Multi-byte hypotheses first; within each part, those of one encoding together."""
    found = [Hypothesis(ENCODINGS[INDEX["utf-8"]], ANY, 0)]
    layouts = set()
    for encoding in sorted(ENCODINGS, key=lambda encoding: encoding.kind != Kind.MULTI_BYTE):
        listed = encoding.languages.split()
        if encoding.kind == Kind.MULTI_BYTE:
            found += [Hypothesis(encoding, tag, -3 * rank) for rank, tag in enumerate(listed)]
            continue
        chars = repertoire(encoding)
        for tag in LANGUAGES:
            for spelling in spellings(tag, encoding.name) if tag not in CJK else []:
                prior = LANGUAGES[tag] + _SPELLINGS.get(spelling, 0)
                shares = letters[spelling].shares
                needed = [c for c in sorted(shares) if shares[c] > 3e-4 and not c.isascii()]
                layout = (spelling, tuple(chars.find(char) for char in needed))
                if tag in listed:
                    prior += _LOOKALIKES.get((encoding.name, tag), 0)
                    found.append(Hypothesis(encoding, spelling, prior))
                    if encoding.prior >= _CAPITALS_FROM_PRIOR or tag == "en":
                        has_case = any(char.upper() != char for char in needed or "a")
                        if has_case and LANGUAGES[tag] > -2:
                            found.append(Hypothesis(encoding, spelling, prior + _CAPITALS, True))
                elif (
                    encoding.kind == Kind.SINGLE_BYTE
                    and needed
                    and -1 not in layout[1]
                    and layout not in layouts
                    and LANGUAGES[tag] > -2
                ):
                    # It can spell the language, and differently from every commoner encoding.
                    found.append(Hypothesis(encoding, spelling, prior + _UNLISTED_LANGUAGE))
                else:
                    continue
                layouts.add(layout)
    return found


def case_costs() -> np.ndarray:
    """Nats by variant, case of the byte before, and case of this byte."""
    odds = np.stack([np.ones_like(_CAPITAL_AFTER), 1 - _CAPITAL_AFTER, _CAPITAL_AFTER], axis=-1)
    return -np.log(odds)


def case_of(char: str) -> int:
    if char in "ßµªºƒ":
        return 0
    return 1 if char.islower() else 2 if char.isupper() else 0


def hash_keys(spelling: str, size: int) -> np.ndarray:
    """Two random numbers a symbol. A word's hash adds up key 0 × key 1 over its pairs."""
    noise = hashlib.shake_128(spelling.encode()).digest(16 * size)
    keys = np.frombuffer(noise, "<i8").reshape(2, size) | 1
    keys[0, :FOREIGN] = 0
    keys[1, :FOREIGN] = keys[1, 0]
    return keys


def learn(corpus: Path) -> tuple[dict[str, Letters], dict[str, np.ndarray]]:
    """The letters of each spelling, and each language's use of characters beyond ASCII."""
    letters: dict[str, Letters] = {}
    usages = {}
    for tag in LANGUAGES:
        lines = read_lines(corpus, tag)
        usages[tag] = characters.usage(lines)
        if tag not in CJK:
            for spelling in sorted({s for e in ENCODINGS for s in spellings(tag, e.name)}):
                letters[spelling] = Letters(spelling, count_words(lines, spelling))
    for language in letters.values():
        language.blend(letters["en"])
    weights = [np.exp(prior) * (3 if tag in CJK else 1) for tag, prior in LANGUAGES.items()]
    usages[ANY] = np.average(list(usages.values()), axis=0, weights=weights)
    return letters, usages


def pooled_shares(letters: dict[str, Letters]) -> Counter[str]:
    """Each letter's share in the Latin languages other than English, big ones counting more."""
    latin = [one for one in letters.values() if one.script == "LATIN" and one.tag != "en"]
    weights = np.exp([2 * LANGUAGES[language.tag] for language in latin])
    pooled: Counter[str] = Counter()
    for language, weight in zip(latin, weights / weights.sum(), strict=True):
        pooled.update({char: share * weight for char, share in language.shares.items()})
    return pooled


def starts(sizes: dict[str, int]) -> dict[str, int]:
    """Where each language's part begins when they are laid end to end."""
    return dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))


def word_arrays(letters: dict[str, Letters]) -> dict[str, np.ndarray]:
    triple_start = starts({spelling: one.size**3 for spelling, one in letters.items()})
    triple_costs, symbol_keys, words = [], [], []
    for spelling, language in letters.items():
        symbols, keys = np.arange(language.size), hash_keys(spelling, language.size)
        first = triple_start[spelling] + symbols * language.size**2
        symbol_keys.append(np.vstack([first, symbols * language.size, symbols, keys]))
        triple_costs.append(quantize(language.triple_costs(), step=3))
        words.append(lexicon.candidates(language, triple_costs[-1] / UNIT, keys))
    return {
        "symbol_keys": np.hstack(symbol_keys),
        "triple_costs": np.concatenate([table.ravel() for table in triple_costs]),
        "lexicon": lexicon.pack(*map(np.concatenate, zip(*words, strict=True))),
    }


def byte_arrays(letters: dict[str, Letters], everything: list[Hypothesis]) -> dict[str, np.ndarray]:
    """What each byte means under each single-byte hypothesis."""
    english, pooled = letters["en"], pooled_shares(letters)
    tables = {spelling: quantize(one.pair_costs(english)) for spelling, one in letters.items()}
    row_start = starts({spelling: len(table) for spelling, table in tables.items()})
    symbol_start = starts({spelling: one.size for spelling, one in letters.items()})
    rows, columns, cases, roles = np.zeros((4, len(everything), 256), np.int32)
    symbols = np.full(rows.shape, symbol_start["en"] + FOREIGN)
    byte_costs = np.zeros((len(everything), 3, 256))
    for h, (encoding, spelling, _, capitals) in enumerate(everything):
        if encoding.kind != Kind.MULTI_BYTE:
            language, chars = letters[spelling], repertoire(encoding)
            places = [language.place(char, english, pooled) for char in chars]
            columns[h], symbols[h], shares = zip(*places, strict=True)
            rows[h] = row_start[spelling] + columns[h]
            symbols[h] += symbol_start[spelling]
            cases[h], roles[h] = list(map(case_of, chars)), list(map(language.role, chars))
            byte_costs[h] = case_costs()[int(capitals)][:, cases[h]] + shares
    width = max(map(len, tables.values()))
    padded = [np.pad(table, ((0, 0), (0, width - len(table)))) for table in tables.values()]
    return {
        "roles": roles.astype(np.uint8),
        "symbols": symbols.astype(np.uint16),
        "pair_rows": np.ascontiguousarray(rows.T, np.int16),
        "pair_columns": columns.astype(np.uint8),
        "pair_costs": unsigned(np.vstack(padded)),
        "cases": np.ascontiguousarray(cases.T, np.uint8),
        "byte_costs": unsigned(quantize(byte_costs)),
    }


def character_arrays(
    usages: dict[str, np.ndarray], everything: list[Hypothesis], english: np.ndarray
) -> dict[str, np.ndarray]:
    """`english` has the probability of each ASCII character after each other."""
    models = {tag: Characters(tag, usages[tag], english) for tag in (ANY, *CJK)}
    estimates = [
        models[spelling].byte_pairs(encoding.name, english)
        for encoding, spelling, *_ in everything
        if encoding.kind == Kind.MULTI_BYTE
    ]
    each = models.values()
    return {
        "estimates": unsigned(quantize(-np.log(estimates), step=2)),
        "character_languages": np.array(list(models)),
        "scripts": characters.SCRIPT_IDS,
        "character_costs": unsigned(quantize(-np.log([model.within for model in each]))),
        "script_costs": unsigned(quantize(-np.log([model.moves for model in each]))),
        "frequent_characters": np.array([model.frequent for model in each], np.uint16),
        "typical_ratios": np.round([model.typical_ratio for model in each], 2),
    }


def train(corpus: Path) -> format.Arrays:
    letters, usages = learn(corpus)
    everything = hypotheses(letters)
    arrays = byte_arrays(letters, everything)
    h = [hypothesis.spelling for hypothesis in everything].index("en")
    english = arrays["pair_costs"][arrays["pair_rows"][:128, h]][:, arrays["pair_columns"][h, :128]]
    english += arrays["byte_costs"][h, arrays["cases"][:128, h], :128]
    priors = [-UNIT * (one.prior + one.encoding.prior) for one in everything]
    return format.Arrays(
        encodings=np.array([one.encoding.name for one in everything]),
        languages=np.array([tag_of(one.spelling) for one in everything]),
        priors=np.rint(priors).astype(np.int32),
        repertoires=np.array([list(map(ord, repertoire(e))) for e in ENCODINGS], "<u2"),
        ebcdic_to_ascii=np.array(EBCDIC_TO_ASCII, np.uint8),
        **arrays,
        **word_arrays(letters),
        **character_arrays(usages, everything, np.exp(english / -UNIT)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--output", type=Path, default=format.PATH)
    args = parser.parse_args()
    format.write(train(args.corpus), args.output)


if __name__ == "__main__":
    main()
