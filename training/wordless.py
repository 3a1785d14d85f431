"""The model of text that is in no language: a table, a drawing or separated fields.

Beyond ASCII it knows how the pieces of a drawing join, and takes all other characters alike. So
where no language fits, the priors decide among the encodings, and the confidence is low.
"""

import math

import numpy as np

from training import marks, neighbours
from training.arrays import BOUNDARY, FIRST_LETTER, FOREIGN
from training.languages import is_word_part
from training.letters import Letters
from training.marks import ACCENTED_LETTER, ASCII_LETTER, CLASSES, OTHER_LETTER, SPACE, Marks

#: Any one character is one in so many.
_CHARACTERS = 256
#: Nats for any other mark after itself.
_REPEAT = 1.5
#: Nats more for a character after another, since a run of them is seldom an entry of a table.
_IN_A_RUN = 1.5
#: How much rarer the other characters are in a drawing than in a table.
_STRAY = 0.1
#: How likely a piece is to end at a quote or bracket, beside an entry of a table.
_QUOTED = 0.5
#: Nats for the byte that comes next in a chart of the code page.
_IN_A_CHART = 3.0
#: In a list of letters: the chance of the usual next one and of any other, and the share of a byte
#: that is no letter of the list. It ends only after several, so each end costs so many nats more.
_IN_ORDER, _OUT_OF_ORDER, _UNLISTED = 0.65, 0.2, 1e-5
_LIST_END = 2.0
#: What separates fields, or marks a code, where the text may hold any character of ASCII.
SEPARATORS = "¬¦§¶þ»"
#: Nats for a separator with no field before it, and more for any other character beyond ASCII.
_EMPTY_FIELD, _IN_A_FIELD = 3.0, 2.0


def _following(counts: np.ndarray) -> np.ndarray:
    """Each table has its own punctuation, so the odds of what stands by an entry are evened."""
    odds = neighbours.following(counts)
    around = marks.ASCII_MARKS[:-1]
    for line in odds[ACCENTED_LETTER], odds[:, ACCENTED_LETTER]:
        line[around] = (line[around] + line[around].mean()) / 2
    return odds


class Wordless:
    """Its classes are those of English, and then one for each high byte."""

    def __init__(self, genre: Marks, english: Letters, known: list[str], spaces: str = "") -> None:
        """`known` names the classes beyond ASCII that it tells from the rest.

        The characters in `spaces` stand between words as a space does.
        """
        self._marks, self._english, self._spaces = genre, english, spaces
        self._known = [*marks.ASCII_MARKS, *map(CLASSES.index, [*known, "invalid"])]
        self._any = len(CLASSES) + len(english.alphabet)

    def pair_costs(self, text: Marks, table: Marks) -> np.ndarray:
        kept = [*self._known, ASCII_LETTER]
        pooled = [one if one in kept else ACCENTED_LETTER for one in range(OTHER_LETTER + 1)]
        membership = np.eye(len(pooled))[pooled]
        odds = _following(membership.T @ self._marks.counts @ membership)
        if table is not self._marks:
            # Drawings are too few to say how other characters stand, and must not win on those.
            elsewhere = _following(membership.T @ table.counts @ membership)
            outside = np.ix_(*[[*marks.ASCII_MARKS, ASCII_LETTER, ACCENTED_LETTER]] * 2)
            odds[outside] = _STRAY * elsewhere[outside]
            # Programs that draw have each piece in quotes or brackets, as a table has a letter.
            pieces = self._known[len(marks.ASCII_MARKS) : -1]
            usage = np.sqrt(self._marks.counts.sum(axis=0)[pieces])
            entering = np.outer(elsewhere[marks.ASCII_MARKS, ACCENTED_LETTER], usage / usage.sum())
            odds[np.ix_(marks.ASCII_MARKS, pieces)] += entering
            odds[np.ix_(pieces, marks.ASCII_MARKS)] += (
                _QUOTED * elsewhere[ACCENTED_LETTER, marks.ASCII_MARKS]
            )

        pairs, letters = self._english.pairs, slice(len(CLASSES), self._any)
        classes = [*pooled[:ASCII_LETTER], *[ASCII_LETTER] * len(self._english.alphabet)]
        spread = odds[np.ix_(*[[*classes, *[ACCENTED_LETTER] * 128]] * 2)]
        spread[:, self._any :] /= _CHARACTERS
        spread[:, letters] *= pairs[BOUNDARY, FIRST_LETTER:]
        costs = -np.log(np.maximum(spread, 1e-12))
        # ASCII costs what it does in English, or markup would choose between the two.
        in_ascii = np.ix_(*[[*marks.ASCII_MARKS, *range(letters.start, letters.stop)]] * 2)
        costs[in_ascii] = self._english.pair_costs(self._english, text)[in_ascii]
        costs[self._any :, self._any :] += _IN_A_RUN
        np.fill_diagonal(costs[self._any :, self._any + 1 :], _IN_A_CHART)
        if self._spaces:
            costs[SPACE, SPACE] = _EMPTY_FIELD
            costs[:, self._any :] += _IN_A_FIELD
        return costs

    def listing(self, costs: np.ndarray, lists: list[tuple[bytes, float]]) -> np.ndarray:
        """`costs`, for text whose high bytes are lists like these, each with its weight."""
        counts = np.zeros((128, 128))
        for letters, weight in lists:
            codes = np.frombuffer(letters, np.uint8) - 128
            np.add.at(counts, (codes[:-1], codes[1:]), weight)
        shares = (counts.sum(axis=0) + counts.sum(axis=1)) / counts.sum() / 2 + _UNLISTED
        following = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-30)
        listed = costs.copy()
        listed[: self._any, self._any :] -= np.log(_CHARACTERS * shares)
        listed[self._any :, self._any :] = -np.log(_IN_ORDER * following + _OUT_OF_ORDER * shares)
        listed[self._any :, : self._any] += _LIST_END
        return listed

    def place(self, byte: int, char: str) -> tuple[int, int, float]:
        """For a high byte and its character: its class, its symbol in English, and its own cost."""
        if char in self._spaces:
            return SPACE, BOUNDARY, math.log(len(self._spaces))
        if is_word_part(char, "en"):
            return self._any + byte - 128, FOREIGN, 0
        if marks.class_of(char) in self._known:
            return marks.class_of(char), BOUNDARY, self._marks.cost(char)
        return self._any + byte - 128, BOUNDARY, 0

    def repeat_cost(self, char: str) -> float:
        cost = self._marks.repeat_cost(char)
        return cost if marks.class_of(char) in self._known or math.isinf(cost) else _REPEAT
