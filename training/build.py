"""Train the packed model from a folder with one text file per language."""

import argparse
import hashlib
from collections import Counter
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
                    found.append(Hypothesis(encoding, spelling, prior))
                    if encoding.prior >= _CAPITALS_FROM_PRIOR or encoding.name == "cp1140":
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


def train(corpus: Path) -> format.Arrays:
    letters: dict[str, Letters] = {}
    usages = {}
    for tag in LANGUAGES:
        lines = read_lines(corpus, tag)
        usages[tag] = characters.usage(lines)
        if tag not in CJK:
            for spelling in sorted({s for e in ENCODINGS for s in spellings(tag, e.name)}):
                letters[spelling] = Letters(spelling, count_words(lines, spelling))
    english = letters["en"]
    latin = [language for language in letters.values() if language.script == "LATIN"]
    pooled: Counter[str] = Counter()
    total = sum(np.exp(2 * LANGUAGES[language.tag]) for language in latin if language != english)
    for language in latin:
        language.blend(english)
        for char, share in language.shares.items():
            pooled[char] += share * np.exp(2 * LANGUAGES[language.tag]) / total

    # Each language's tables, laid end to end.
    pair_costs, triple_costs, symbol_keys, words = [], [], [], []
    pair_start, symbol_start = {}, {}
    for spelling, language in letters.items():
        pair_start[spelling] = sum(table.size for table in pair_costs)
        symbol_start[spelling] = sum(keys.shape[1] for keys in symbol_keys)
        symbols, keys = np.arange(language.size), hash_keys(spelling, language.size)
        first = sum(table.size for table in triple_costs) + symbols * language.size**2
        symbol_keys.append(np.vstack([first, symbols * language.size, symbols, keys]))
        pair_costs.append(quantize(language.pair_costs(english)))
        triple_costs.append(quantize(language.triple_costs(), step=3))
        words.append(lexicon.candidates(language, triple_costs[-1] / UNIT, keys))
    pair_tables = dict(zip(letters, pair_costs, strict=True))

    # What each byte means under each hypothesis.
    everything = hypotheses(letters)
    multi_byte = [h for h in everything if h.encoding.kind == Kind.MULTI_BYTE]
    meanings = np.zeros((6, 256, len(everything)), np.int32)
    roles = np.zeros((len(everything), 256), np.uint8)
    meanings[5] = symbol_start["en"] + FOREIGN
    for column, (encoding, spelling, _, capitals) in enumerate(everything):
        if encoding.kind == Kind.MULTI_BYTE:
            continue
        for byte, char in enumerate(repertoire(encoding)):
            pair_class, symbol, cost = letters[spelling].place(char, english, pooled)
            roles[column, byte] = letters[spelling].role(char)
            meanings[:, byte, column] = (
                pair_start[spelling] + pair_class * len(pair_tables[spelling]),
                pair_class,
                round(cost * UNIT),
                9 * capitals + 3 * case_of(char),
                case_of(char),
                symbol_start[spelling] + symbol,
            )

    plain = [h.spelling for h in everything].index("en")
    before, after, own, case_before, case, _ = meanings[:, :128, plain]
    flat_pairs = np.concatenate([table.ravel() for table in pair_costs])
    ascii_costs = (flat_pairs[before[:, None] + after] + own) / UNIT
    ascii_odds = np.exp(-ascii_costs - case_costs().ravel()[case_before[:, None] + case])

    weights = [np.exp(prior) * (3 if tag in CJK else 1) for tag, prior in LANGUAGES.items()]
    usages[ANY] = np.average(list(usages.values()), axis=0, weights=weights)
    wide = {tag: Characters(tag, usages[tag], ascii_odds) for tag in (ANY, *CJK)}
    estimates = [wide[h.spelling].byte_pairs(h.encoding.name, ascii_odds) for h in multi_byte]

    return format.Arrays(
        encodings=np.array([h.encoding.name for h in everything]),
        languages=np.array([tag_of(h.spelling) for h in everything]),
        priors=np.rint([-UNIT * (h.prior + h.encoding.prior) for h in everything]).astype(np.int32),
        roles=roles,
        repertoires=np.array([list(map(ord, repertoire(e))) for e in ENCODINGS], "<u2"),
        ebcdic_to_ascii=np.array(EBCDIC_TO_ASCII, np.uint8),
        pair_rows=meanings[0],
        pair_columns=meanings[1].astype(np.uint8),
        byte_costs=meanings[2].astype(np.int16),
        case_rows=meanings[3].astype(np.uint8),
        case_columns=meanings[4].astype(np.uint8),
        pair_costs=flat_pairs,
        case_costs=quantize(case_costs().ravel()),
        estimates=quantize(-np.log(estimates), step=2).reshape(len(multi_byte), -1),
        symbols=np.ascontiguousarray(meanings[5].T, np.uint16),
        symbol_keys=np.hstack(symbol_keys),
        triple_costs=np.concatenate([table.ravel() for table in triple_costs]),
        lexicon=lexicon.pack(*map(np.concatenate, zip(*words, strict=True))),
        character_languages=np.array(list(wide)),
        scripts=characters.SCRIPT_IDS,
        character_costs=quantize(-np.log([model.within for model in wide.values()])).clip(0),
        script_costs=quantize(-np.log([model.moves for model in wide.values()])).clip(0),
        frequent_characters=np.array([model.frequent for model in wide.values()], np.uint16),
        typical_ratios=np.round([model.typical_ratio for model in wide.values()], 2),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--output", type=Path, default=format.PATH)
    args = parser.parse_args()
    format.write(train(args.corpus), args.output)


if __name__ == "__main__":
    main()
