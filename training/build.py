"""Train the packed model from a folder with one text file per language."""

import argparse
import hashlib
import json
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stream_detect._encodings.records import ENCODINGS, INDEX, Encoding, Kind
from stream_detect._model import format
from stream_detect._model.format import ANY_LANGUAGE as ANY
from stream_detect._model.format import MAX_COST, SURPRISING, UNIT
from training import character_pairs, characters, derived, kinds, lexicon, packing, priors
from training.arrays import FOREIGN, Arrays
from training.characters import Characters
from training.genres import (
    ALPHABET,
    CJK_TABLE,
    DRAWING,
    FIELDS,
    MEASURES,
    MIXTURES,
    TABLE,
    TEXT,
    count_files,
    mixed,
)
from training.languages import (
    CJK,
    LANGUAGES,
    count_initials,
    count_words,
    read_lines,
    spellings,
)
from training.letters import CAPITAL_FIRST, Letters
from training.marks import ASCII_MARKS, CLASSES, Marks
from training.neighbours import Counts
from training.priors import Hypothesis
from training.repertoires import EBCDIC_TO_ASCII, repertoire
from training.wordless import SEPARATORS, Wordless

#: Slots in the lexicons of words and of CJK pairs.
_WORDS, _PAIRS = 3 << 19, 3 << 17

#: Rarer encodings do without capitals and the like, which keeps the pair table narrow.
_COMMON_FROM_PRIOR = -1.0
#: The pages in which English is met with little but units and signs.
_WITH_MEASURES = "cp1252", "mac-roman", "cp437", "cp850"
#: Nats for a high byte that is an ASCII character over again, by the case of the byte before. Mac
#: Arabic has them for right-to-left text, and after a Latin letter its space is far more often
#: another page's no-break space.
_TWIN = np.array([4.0, 6.0, 6.0, 4.0])
_ASCII = kinds.PLANE[:128]

#: The chance of a capital after a caseless, a small and a capital letter, and after a degree sign:
#: ordinary text, then text in capitals, whose ASCII surroundings may still be small.
_CAPITAL_AFTER = np.array([[CAPITAL_FIRST, 0.002, 0.4, 0.9], [0.7, 0.002, 0.99, 0.99]])
_DEGREE_SIGNS, _AFTER_DEGREES = "°º", 3


def quantize(nats: np.ndarray, step: int = 1) -> np.ndarray:
    """To the model's unit. A coarser step packs smaller."""
    return np.clip(np.rint(nats * UNIT / step) * step, -MAX_COST, MAX_COST).astype(np.int8)


def unsigned(costs: np.ndarray) -> np.ndarray:
    return costs.clip(0).astype(np.uint8)


def hypotheses(letters: dict[str, Letters]) -> list[Hypothesis]:
    """Multi-byte hypotheses first; within each part, those of one encoding together."""
    found = [Hypothesis(ENCODINGS[INDEX["utf-8"]], ANY)]
    layouts = set()
    for encoding in sorted(ENCODINGS, key=lambda encoding: encoding.kind != Kind.MULTI_BYTE):
        listed = encoding.languages.split()
        if encoding.kind == Kind.MULTI_BYTE:
            found += [Hypothesis(encoding, tag) for tag in listed]
            if listed and encoding.prior >= _COMMON_FROM_PRIOR:
                found.append(Hypothesis(encoding, CJK_TABLE))
            continue
        chars, is_common = repertoire(encoding), encoding.prior >= _COMMON_FROM_PRIOR
        for tag in LANGUAGES:
            for spelling in spellings(tag, encoding.name) if tag not in CJK else []:
                shares = letters[spelling].shares
                needed = [c for c in sorted(shares) if shares[c] > 3e-4 and not c.isascii()]
                layout = (spelling, tuple(chars.find(char) for char in needed))
                is_big = LANGUAGES[tag] > -2
                # It can spell the language, and differently from every commoner encoding.
                is_new = needed and -1 not in layout[1] and layout not in layouts
                # Files in every language have lines of English.
                is_likely = (is_new and is_big) or (tag == "en" and is_common)
                if tag in listed or (is_likely and encoding.kind == Kind.SINGLE_BYTE):
                    found.append(Hypothesis(encoding, spelling))
                    layouts.add(layout)
                has_case = any(char.upper() != char for char in needed or "a")
                if tag in listed and is_big and (is_common or tag == "en") and has_case:
                    found.append(Hypothesis(encoding, spelling, capitals=True))
        found.append(Hypothesis(encoding, TABLE))
        if encoding.name == "cp1252":
            found += [Hypothesis(encoding, FIELDS, capitals) for capitals in (False, True)]
        if encoding.name in _WITH_MEASURES:
            found.append(Hypothesis(encoding, MEASURES))
        if is_common and latin_languages(encoding, letters):
            found.append(Hypothesis(encoding, ALPHABET))
        # cp864 has only light lines, where Windows has its dagger and its ellipsis.
        if "═" in chars:
            found.append(Hypothesis(encoding, DRAWING))
    return found


def latin_languages(encoding: Encoding, letters: dict[str, Letters]) -> dict[str, Letters]:
    """Those that an encoding was made for, and that have no tone marks."""
    listed = (letters[tag] for tag in encoding.languages.split() if tag not in ("en", "vi"))
    return {language.tag: language for language in listed if language.script == "LATIN"}


def letter_lists(encoding: Encoding, letters: dict[str, Letters]) -> list[tuple[bytes, float]]:
    """Of each language's letters beyond ASCII, and of all of theirs together."""
    alphabets = {
        "".join(char for char in one.alphabet if char.isalpha() and not char.isascii()): tag
        for tag, one in latin_languages(encoding, letters).items()
    }
    weights = {alphabet: np.exp(LANGUAGES[tag]) for alphabet, tag in alphabets.items()}
    weights["".join(sorted(set("".join(alphabets))))] = max(weights.values())
    return [
        (row.encode(encoding.name, "ignore").translate(None, bytes(range(128))), weight)
        for alphabet, weight in weights.items()
        for row in derived.letter_lists(alphabet)
    ]


def case_costs(chars: list[str], language: Letters, capitals: bool) -> np.ndarray:
    """Nats for the case of each byte, by the case of the byte before."""
    chances = np.repeat(_CAPITAL_AFTER[int(capitals), :, None], len(chars), axis=1)
    if not capitals:
        chances[0, 128:] = list(map(language.capital_first, chars[128:]))
    return -np.log(np.choose(list(map(case_of, chars)), [1, 1 - chances, chances]))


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


class Learnt(NamedTuple):
    letters: dict[str, Letters]
    #: By language: its use of the characters beyond ASCII, and the lines of the CJK ones.
    usages: dict[str, np.ndarray]
    lines: dict[str, list[tuple[str, float]]]
    #: By genre and by language.
    counts: dict[str, Counts]


def learn(corpus: Path) -> Learnt:
    learnt = Learnt({}, {}, {}, count_files(corpus))
    for tag in LANGUAGES:
        lines = read_lines(corpus, tag)
        if tag == "ja":
            lines += [(derived.half_width(text), 0.1 * count) for text, count in lines]
        if tag in CJK:
            lines += [(units, n) for text, n in lines if (units := derived.units_of_count(text))]
        learnt.usages[tag] = characters.usage(lines)
        if tag in CJK:
            learnt.lines[tag] = lines
        else:
            for spelling in sorted({s for e in ENCODINGS for s in spellings(tag, e.name)}):
                words = count_words(lines, spelling)
                learnt.letters[spelling] = Letters(spelling, words, count_initials(lines))
    weights = [np.exp(prior) * (3 if tag in CJK else 1) for tag, prior in LANGUAGES.items()]
    learnt.usages[ANY] = np.average(list(learnt.usages.values()), axis=0, weights=weights)
    return learnt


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
        "lexicon": lexicon.pack(*map(np.concatenate, zip(*words, strict=True)), _WORDS),
    }


def byte_arrays(learnt: Learnt, everything: list[Hypothesis]) -> dict[str, np.ndarray]:
    """What each byte means under each single-byte hypothesis."""
    letters = learnt.letters
    english, pooled = letters["en"], pooled_shares(letters)
    spelled = set("".join(map(repertoire, ENCODINGS)))
    genres = {
        name: Marks(mixed(learnt.counts, name), spelled)
        for name in (TEXT, TABLE, DRAWING, MEASURES)
    }
    wordless = {
        TABLE: Wordless(genres[TABLE], english, []),
        FIELDS: Wordless(genres[TABLE], english, [], SEPARATORS),
        DRAWING: Wordless(
            genres[DRAWING], english, [*filter(CLASSES.__contains__, kinds.DRAWING), "shape"]
        ),
    }
    tables = {name: one.pair_costs(english, genres[TEXT]) for name, one in letters.items()}
    tables |= {name: one.pair_costs(genres[TEXT], genres[TABLE]) for name, one in wordless.items()}
    tables[MEASURES] = english.pair_costs(english, genres[MEASURES])
    # ASCII costs what it does in other English, or markup would choose between the two.
    in_ascii = np.ix_(*[[*ASCII_MARKS, *range(len(CLASSES), len(tables["en"]))]] * 2)
    tables[MEASURES][in_ascii] = tables["en"][in_ascii]
    wordless[ALPHABET] = wordless[TABLE]
    for encoding in (one.encoding for one in everything if one.spelling == ALPHABET):
        lists = letter_lists(encoding, letters)
        tables[f"{ALPHABET} in {encoding.name}"] = wordless[TABLE].listing(tables[TABLE], lists)
    habits_of = {tag: genres[TEXT].habits(mixed(learnt.counts, tag)) for tag in LANGUAGES}
    row_start = starts({spelling: len(table) for spelling, table in tables.items()})
    symbol_start = starts({spelling: one.size for spelling, one in letters.items()})
    rows, columns, cases, roles = np.zeros((4, len(everything), 256), np.int32)
    symbols = np.full(rows.shape, symbol_start["en"] + FOREIGN)
    byte_costs = np.zeros((len(everything), _CAPITAL_AFTER.shape[1], 256))
    repeat_costs = np.full(rows.shape, np.inf)
    for h, (encoding, spelling, capitals) in enumerate(everything):
        if encoding.kind == Kind.MULTI_BYTE:
            continue
        chars = repertoire(encoding)
        # A page with a mark of its own in ASCII's place must not win on ASCII.
        chars = [chr(b) if b < 128 and not c.isalpha() else c for b, c in enumerate(chars)]
        language = letters.get(spelling, english)
        habits = habits_of[language.tag]
        mark_costs = [genres[TEXT].cost(char, habits) for char in chars]
        if spelling == MEASURES:
            mark_costs[128:] = map(genres[MEASURES].cost, chars[128:])
        places = [
            language.place(c, english, pooled, cost)
            for c, cost in zip(chars, mark_costs, strict=True)
        ]
        cases[h], roles[h] = list(map(case_of, chars)), list(map(language.role, chars))
        if spelling in wordless:
            places[128:] = map(wordless[spelling].place, range(128, 256), chars[128:])
            places[:128] = [english.place(c, english, pooled, genres[TEXT].cost(c)) for c in _ASCII]
            cases[h, 128:], roles[h, 128:] = 0, SURPRISING
        columns[h], symbols[h], shares = zip(*places, strict=True)
        table = f"{spelling} in {encoding.name}" if spelling == ALPHABET else spelling
        rows[h] = row_start[table] + columns[h]
        symbols[h] += symbol_start.get(spelling, symbol_start["en"])
        byte_costs[h] = case_costs(chars, language, capitals) * (cases[h] > 0) + shares
        if spelling not in wordless:
            cases[h, [char in _DEGREE_SIGNS for char in chars]] = _AFTER_DEGREES
        if encoding.kind == Kind.SINGLE_BYTE:
            byte_costs[h, :, 128:] += np.outer(_TWIN, [char.isascii() for char in chars[128:]])
        repeat_costs[h] = list(map(wordless.get(spelling, genres[TEXT]).repeat_cost, chars))
    width = max(map(len, tables.values()))
    padded = [np.pad(table, ((0, 0), (0, width - len(table)))) for table in tables.values()]
    return {
        "roles": roles.astype(np.uint8),
        "symbols": symbols.astype(np.uint16),
        "pair_rows": np.ascontiguousarray(rows.T, np.int16),
        "pair_columns": columns.astype(np.uint8),
        "pair_costs": unsigned(quantize(np.vstack(padded))),
        "cases": np.ascontiguousarray(cases.T, np.uint8),
        "byte_costs": quantize(byte_costs),
        "repeat_costs": np.ascontiguousarray(unsigned(quantize(repeat_costs)).T),
    }


def character_arrays(
    learnt: Learnt, everything: list[Hypothesis], english: np.ndarray
) -> dict[str, np.ndarray]:
    """`english` has the probability of each ASCII character after each other."""
    models, back_off, pairs = {}, np.zeros((2 + len(CJK), len(kinds.IDS))), []
    for index, tag in enumerate((ANY, *CJK)):
        borrowed = {other: share for other, share in MIXTURES[tag].items() if other in CJK}
        usage = learnt.usages[tag] + sum(learnt.usages[o] * share for o, share in borrowed.items())
        models[tag] = Characters(tag, usage, mixed(learnt.counts, tag), english)
        if tag != ANY:
            back_off[index], known = character_pairs.learn(learnt.lines[tag], models[tag], index)
            pairs.append(known)
    models[""] = models["zh-Hans"].without_language()
    estimates = [
        models[one.language].byte_pairs(one.encoding.name)
        for one in everything
        if one.encoding.kind == Kind.MULTI_BYTE
    ]
    each = models.values()
    return {
        "estimates": unsigned(quantize(-np.log(estimates), step=2)),
        "character_languages": np.array(list(models)),
        "scripts": kinds.IDS,
        "character_costs": unsigned(quantize(-np.log([model.within for model in each]))),
        "script_costs": unsigned(quantize(-np.log([model.moves for model in each]))),
        "cjk_letters": character_pairs.IS_LETTER,
        "back_off_costs": unsigned(quantize(back_off)),
        "character_pairs": lexicon.pack(*map(np.concatenate, zip(*pairs, strict=True)), _PAIRS),
        "frequent_characters": np.array([model.frequent for model in each], np.uint16),
        "typical_ratios": np.round([model.typical_ratio for model in each], 2),
    }


def train(learnt: Learnt) -> Arrays:
    learnt.letters["en"].add_code(learnt.counts["en"].pairs)
    for language in learnt.letters.values():
        language.blend(learnt.letters["en"])
    everything = hypotheses(learnt.letters)
    arrays = byte_arrays(learnt, everything)
    h = [hypothesis.spelling for hypothesis in everything].index("en")
    english = arrays["pair_costs"][arrays["pair_rows"][:128, h]][:, arrays["pair_columns"][h, :128]]
    english = english + arrays["byte_costs"][h, arrays["cases"][:128, h], :128]
    return Arrays(
        encodings=np.array([one.encoding.name for one in everything]),
        languages=np.array([one.language for one in everything]),
        priors=priors.costs(everything),
        variants=np.array([json.dumps(one[1:]) for one in everything]),
        repertoires=np.array([list(map(ord, repertoire(e))) for e in ENCODINGS], "<u2"),
        ebcdic_to_ascii=np.array(EBCDIC_TO_ASCII, np.uint8),
        **arrays,
        **word_arrays(learnt.letters),
        **character_arrays(learnt, everything, np.exp(english / -UNIT)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--output", type=Path, default=format.PATH)
    args = parser.parse_args()
    packing.write(train(learn(args.corpus)), args.output)


if __name__ == "__main__":
    main()
