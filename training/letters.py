"""The model of one alphabetic language: letter pairs, letter triples and whole words."""

import math
import re
import string
import unicodedata
from collections import Counter
from itertools import product

import numpy as np

from stream_detect._model.format import EVERYDAY, SURPRISING, UNSURPRISING
from training import marks
from training.arrays import BOUNDARY, FIRST_LETTER, FOREIGN, INSIDE_WORD
from training.languages import WITH_LATIN_I, fold, is_word_part, script_of, tag_of
from training.marks import Marks

_MARKS = len(marks.CLASSES)
#: A letter rarer than this is foreign to the language.
_ALPHABET_FLOOR = 1e-4
_EVERYDAY_SHARE = 0.002
#: Counts are raised to this power: the lexicon has the common words, the letters serve the rest.
_DAMPING = 0.7
#: Witten-Bell's weight on the shorter context.
_SMOOTHING = 6.0
#: Markup, names and quotations: the share of English among a Latin language's ASCII pairs.
_ENGLISH_PAIRS = 0.15
_OWN_WORDS, _ENGLISH_WORDS = 0.8, 0.2
#: The share of English pairs that are those of markup and source code.
_CODE_PAIRS = 0.2
_ABBREVIATIONS = 0.005
#: The share of triples that follow no rule, as in names.
_UNRULY = 0.05
_UNSEEN_LETTER = 1e-6
#: The share of a Latin text's letters that come from any other Latin language.
_BORROWED = 0.02
_MARK_INSIDE_WORD = 7.0
#: Nats for an acute accent in place of an apostrophe.
_ACUTE = 1.0
#: These can stand within a word, as in "Sa&ve" and "M&uuml;ller", and how often they do.
_SPLITTERS = [marks.CLASSES.index(name) for name in ("operator", "colon")]
_SPLIT = 0.3
#: The chance of a soft hyphen after a letter. Few texts have any, but those have one in most words.
_SOFT_HYPHEN, _HYPHENATED = marks.CLASSES.index("soft hyphen"), 0.002
#: The chance of a full stop after any letter of another alphabet, as in "т.е." and "А.С.".
_FULL_STOP, _SHORTENED = marks.CLASSES.index("full stop"), 0.04
#: The share of the letters beside a unit's sign that are the usual ones.
_IN_A_UNIT = 0.8
#: How much less often such a sign follows a letter beyond ASCII than an average one.
_NO_UNIT = 0.01
#: The share of і that is typed as a Latin i, and the nats for that i beside another Latin letter.
_LATIN_I = 0.2
_MIXED_WORD = 7.0
#: The share of words that start with a capital, and the number of words that this guess is worth.
CAPITAL_FIRST = 0.2
_CAPITAL_WORDS = 30
#: Nats for one of an Arabic letter's forms, of which only one suits its place in the word.
_ARABIC_FORM = 1.5
_LATIN_BASES = dict(zip("ßæœþðıŋĸ", "saotdink", strict=True))


class Letters:
    """Symbols are numbered as in the packed model: three that are no letter, then the alphabet."""

    def __init__(self, spelling: str, words: Counter[str], initials: Counter[str]) -> None:
        self.tag = tag_of(spelling)
        self._initials = initials
        usage: Counter[str] = Counter()
        for word, count in words.items():
            for char in word:
                usage[char] += count
        self.script = script_of(usage.most_common(1)[0][0])
        native = (self.script, "COMBINING", "APOSTROPHE", "MIDDLE", "ZERO")
        usage = Counter({char: n for char, n in usage.items() if script_of(char) in native})
        total = usage.total()
        self.shares = {char: count / total for char, count in usage.items()}
        alphabet = {char for char, share in self.shares.items() if share > _ALPHABET_FLOOR}
        if self.script == "LATIN":
            alphabet |= {*string.ascii_lowercase, "'"}
        self.alphabet = sorted(alphabet)
        self.symbols = {char: FIRST_LETTER + i for i, char in enumerate(self.alphabet)}
        self.size = FIRST_LETTER + len(alphabet)
        self.words = {word: count for word, count in words.items() if alphabet.issuperset(word)}

        # All the words in one row of symbols, with two boundaries before each.
        table = {ord(char): symbol for char, symbol in self.symbols.items()} | {32: BOUNDARY}
        row = f"  {'  '.join(self.words)}  ".translate(table).encode("latin-1")
        self.row = np.frombuffer(row, np.uint8).astype(np.int64)
        self.lengths = np.array([len(word) + 2 for word in self.words])
        self.counts = np.array(list(self.words.values()))
        self.triple_ids = (self.row[:-2] * self.size + self.row[1:-1]) * self.size + self.row[2:]
        weights = np.repeat(self.counts**_DAMPING, self.lengths)
        triples = np.bincount(self.triple_ids, weights, self.size**3)
        self.triples = triples.reshape((self.size,) * 3)
        self.triples[:, BOUNDARY, BOUNDARY] = 0
        pairs = self.triples.sum(axis=0)
        singles = pairs.sum(axis=0)
        singles[FIRST_LETTER:] += 1
        self._singles = singles / singles.sum()
        self.pairs = _smooth(pairs, self._singles)
        # Initials and abbreviations start and end anywhere.
        self.pairs *= 1 - _ABBREVIATIONS
        self.pairs[FIRST_LETTER:, BOUNDARY] += _ABBREVIATIONS
        self.pairs[BOUNDARY] += _ABBREVIATIONS * self._singles
        self.pairs[BOUNDARY, BOUNDARY] = 0

    def blend(self, english: "Letters") -> None:
        """Let English show through in the ASCII pairs."""
        if self.script == "LATIN" and self is not english:
            ascii_letters = string.ascii_lowercase
            ours = [BOUNDARY, *(self.symbols[char] for char in ascii_letters)]
            theirs = [BOUNDARY, *(english.symbols[char] for char in ascii_letters)]
            self.pairs[ours] *= 1 - _ENGLISH_PAIRS
            self.pairs[np.ix_(ours, ours)] += _ENGLISH_PAIRS * english.pairs[np.ix_(theirs, theirs)]

    def add_code(self, counts: np.ndarray) -> None:
        """Let the letter pairs of markup and source code show through. `counts` is by kind."""
        symbols = [self.symbols.get(char.lower(), BOUNDARY) for char in map(chr, range(128))]
        symbols[ord("'")] = BOUNDARY
        membership = np.eye(self.size)[symbols]
        pairs = membership.T @ counts[:128, :128] @ membership
        pairs[BOUNDARY, BOUNDARY] = 0
        seen = pairs.any(axis=1)
        pairs = np.sqrt(pairs[seen])
        self.pairs[seen] *= 1 - _CODE_PAIRS
        self.pairs[seen] += _CODE_PAIRS * pairs / pairs.sum(axis=1, keepdims=True)

    def pair_costs(self, english: "Letters", text: Marks) -> np.ndarray:
        """Nats from class to class: the marks, our letters and, outside Latin, English ones."""
        parts = [(self, 1.0)]
        if self.script != "LATIN":
            parts = [(self, _OWN_WORDS), (english, _ENGLISH_WORDS)]
        size = _MARKS + sum(len(part.alphabet) for part, _ in parts)
        odds = np.zeros((size, size))
        around = text.around_words()
        odds[:_MARKS, :_MARKS] = around[:-1, :-1]
        start = _MARKS
        for part, share in parts:
            span = slice(start, start + len(part.alphabet))
            first = part.pairs[BOUNDARY, FIRST_LETTER:]
            odds[_MARKS:, span] = text.change_of_script() * first
            odds[:_MARKS, span] = np.outer(around[:-1, -1], share * first)
            odds[span, :_MARKS] = np.outer(part.pairs[FIRST_LETTER:, BOUNDARY], around[-1, :-1])
            odds[span, span] = part.pairs[FIRST_LETTER:, FIRST_LETTER:]
            anywhere = part._singles[FIRST_LETTER:] / part._singles[FIRST_LETTER:].sum()
            for mark in _SPLITTERS:
                ending = part._singles[BOUNDARY] * around[-1, mark]
                odds[span, mark] += _SPLIT * (ending - odds[span, mark])
                odds[mark, span] += _SPLIT * (
                    around[mark, -1] * share * anywhere - odds[mark, span]
                )
            odds[span, _SOFT_HYPHEN], odds[_SOFT_HYPHEN, span] = _HYPHENATED, share * anywhere
            if part.script != "LATIN":
                odds[span, _FULL_STOP] += _SHORTENED
            for letter, mark in product(part.alphabet, marks.UNITS_ONLY):
                if not letter.isascii():
                    odds[start + part.symbols[letter] - FIRST_LETTER, mark] *= _NO_UNIT
            for mark, letter in product(marks.UNITS, string.ascii_lowercase):
                if letter in part.symbols:
                    place = start + part.symbols[letter] - FIRST_LETTER
                    before, after = text.beside(letter, mark)
                    odds[place, mark] += _IN_A_UNIT * (before - odds[place, mark])
                    odds[mark, place] += _IN_A_UNIT * (share * after - odds[mark, place])
            # An apostrophe is a mark, unless it is part of a word.
            for mark, form in marks.APOSTROPHES.items() if "'" in part.symbols else ():
                odds[span, mark] += form * part.pairs[FIRST_LETTER:, part.symbols["'"]]
                inside = 0.5 * part.pairs[part.symbols["'"], FIRST_LETTER:]
                odds[mark, span] = np.maximum(odds[mark, span], share * inside)
            start = span.stop
        if self.tag in WITH_LATIN_I:
            ours = slice(_MARKS, _MARKS + len(self.alphabet))
            own_i, latin_i = self._class("і"), english._class("i") + len(self.alphabet)
            odds[ours, latin_i] += _LATIN_I * odds[ours, own_i]
            odds[latin_i, ours] += 0.5 * odds[own_i, ours]
            odds[latin_i, :_MARKS] = np.maximum(odds[latin_i, :_MARKS], 0.5 * odds[own_i, :_MARKS])
        return -np.log(np.maximum(odds, 1e-12))

    def triple_costs(self) -> np.ndarray:
        """Nats to add to a pair's cost when the symbol before it is known too."""
        pairs = np.maximum(self.pairs, 1e-12)
        costs = -np.log(_UNRULY + (1 - _UNRULY) * _smooth(self.triples, pairs[None]) / pairs)
        costs[:, :FIRST_LETTER] = costs[FOREIGN] = costs[:, :, FOREIGN] = 0
        if "'" in self.symbols:
            # At the edge of a word it is a quotation mark, which says nothing of the language.
            apostrophe = self.symbols["'"]
            costs[BOUNDARY, apostrophe] = costs[:, apostrophe, BOUNDARY] = 0
            costs[apostrophe, :, BOUNDARY] = 0
        costs[INSIDE_WORD] = costs[BOUNDARY]
        costs[:, :, INSIDE_WORD] = costs[:, :, BOUNDARY]
        costs[FIRST_LETTER:, INSIDE_WORD, FIRST_LETTER:] = _MARK_INSIDE_WORD
        if self.tag in WITH_LATIN_I:
            i = self.symbols["і"]
            costs[FOREIGN, i, FIRST_LETTER:] = costs[FIRST_LETTER:, i, FOREIGN] = _MIXED_WORD
        return costs

    def capital_first(self, char: str) -> float:
        """The chance that this letter is a capital when it starts a word."""
        capital, small = self._initials[char.upper()], self._initials[char.lower()]
        share = (capital + _CAPITAL_WORDS * CAPITAL_FIRST) / (capital + small + _CAPITAL_WORDS)
        return (share + CAPITAL_FIRST) / 2

    def word_bonuses(self, triple_costs: np.ndarray) -> np.ndarray:
        """By how many nats each word is commoner than its letters suggest."""
        pairs = self.pairs.copy()
        pairs[BOUNDARY, BOUNDARY] = 1
        steps = triple_costs.ravel()[self.triple_ids] - np.log(pairs[self.row[1:-1], self.row[2:]])
        spelled = np.add.reduceat(steps, np.cumsum(self.lengths) - self.lengths)
        return np.logaddexp(0, spelled + np.log(2 * self.counts / self.counts.sum()))

    def place(
        self, char: str, english: "Letters", pooled: dict[str, float], mark_cost: float
    ) -> tuple[int, int, float]:
        """A character's class among the pairs, its symbol, and its cost within the class."""
        letter = fold(char, self.tag)
        if letter == "'":
            mark = marks.class_of("’" if char == "´" else char)
            return mark, self.symbols.get(letter, BOUNDARY), mark_cost + _ACUTE * (char == "´")
        if not is_word_part(letter, self.tag):
            mark = marks.class_of(char)
            return mark, INSIDE_WORD if mark in marks.EDGE_ONLY else BOUNDARY, mark_cost
        if letter in self.symbols:
            cost = _ARABIC_FORM * ("\ufb50" <= char <= "\ufefc")
            return self._class(letter), self.symbols[letter], cost
        # A foreign letter stands where its base letter would, and pays for being foreign.
        share = max(self.shares.get(letter, 0), _BORROWED * pooled.get(letter, 0), _UNSEEN_LETTER)
        base = _base_letter(letter)
        if base in self.symbols:
            return self._class(base), FOREIGN, max(math.log(self.shares[base] / share), 3)
        if base in english.symbols:
            cost = 0 if base == char.lower() else -math.log(_UNSEEN_LETTER * 30)
            symbol = self.symbols["і"] if letter == "i" and self.tag in WITH_LATIN_I else FOREIGN
            return english._class(base) + len(self.alphabet), symbol, cost
        commonest = max(self.shares, key=self.shares.__getitem__)
        return self._class(commonest), FOREIGN, -math.log(share)

    def role(self, char: str) -> int:
        letter = fold(char, self.tag)
        if letter in self.symbols and letter != "'":
            everyday = letter == char and self.shares.get(letter, 0) > _EVERYDAY_SHARE
            return EVERYDAY if everyday else UNSURPRISING
        if self.script == script_of(char) != "LATIN" and is_word_part(letter, self.tag):
            return UNSURPRISING
        is_odd = letter != "'" and (
            is_word_part(letter, self.tag) or marks.class_of(char) in marks.ODD
        )
        return SURPRISING if is_odd and not char.isascii() else UNSURPRISING

    def _class(self, letter: str) -> int:
        return _MARKS + self.symbols[letter] - FIRST_LETTER


def _smooth(counts: np.ndarray, shorter: np.ndarray) -> np.ndarray:
    novelty = _SMOOTHING * np.minimum(counts, 1).sum(axis=-1, keepdims=True) + 1
    return (counts + novelty * shorter) / (counts.sum(axis=-1, keepdims=True) + novelty)


def _base_letter(letter: str) -> str:
    if named := re.match(r"LATIN \w+ LETTER (\w) WITH", unicodedata.name(letter, "")):
        return named[1].lower()
    return _LATIN_BASES.get(letter) or unicodedata.normalize("NFD", letter)[0]
