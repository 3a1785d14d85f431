"""The sure files of a run as evidence for the doubtful ones beside them.

A reading's odds are multiplied by a bounded factor, which grows with the number and the share of
the neighbours whose encoding gives it. `python -m training.folders` fits the numbers.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stream_detect._result import SURE, Detection
from stream_detect._sync.lookahead import is_legacy

#: A file counts as a neighbour from this confidence on.
SURE_ENOUGH = 0.99
#: The bound. With it, no neighbours settle on a reading that has under 8% by its own bytes.
_UNANIMOUS = 1000


class Prior(NamedTuple):
    #: In a folder of several encodings, what the factor gains if all agree.
    mixed: float
    #: The share that agree, to this power, is the chance that the folder has only one encoding.
    sharpness: float
    #: So many neighbours say half as much as any number.
    half_count: float
    #: Files from anywhere are in cp1252, so its factor gains only this part as much.
    western: float


FITTED = Prior(mixed=100, sharpness=8, half_count=0.5, western=0.15)


class Neighbourhoods:
    """How many sure files of each legacy encoding each folder has."""

    def __init__(self) -> None:
        self._inside: defaultdict[str, Counter[str]] = defaultdict(Counter)
        #: The same, at any depth.
        self._beneath: defaultdict[str, Counter[str]] = defaultdict(Counter)
        #: The encodings of those that need no force to be converted.
        self._ordinary: set[str] = set()

    def add(
        self, path: str, encodings: Sequence[str], confidence: float, *, is_ordinary: bool = True
    ) -> None:
        if len(encodings) == 1 and confidence >= SURE_ENOUGH and is_legacy(encodings[0]):
            self._inside[path.rpartition(os.sep)[0]][encodings[0]] += 1
            self._ordinary.update(encodings if is_ordinary else ())
            while path := path.rpartition(os.sep)[0]:
                self._beneath[path][encodings[0]] += 1

    def around(self, path: str) -> Counter[str]:
        """Those in the file's folder, or else those under the nearest folder that has some."""
        folder = path.rpartition(os.sep)[0]
        found = self._inside.get(folder, Counter())
        while folder and not found:
            found, folder = self._beneath[folder], folder.rpartition(os.sep)[0]
        # After a first run only the refused files are left, and a `.bat` speaks for no others.
        return Counter() if self._ordinary.isdisjoint(found) else found


def supporters(readings: Sequence[Detection], lines: bytes, around: Mapping[str, int]) -> list[int]:
    """For each reading of the lines, how many neighbours are in an encoding that gives it."""
    counts: Counter[str] = Counter()
    for encoding, count in around.items():
        counts[lines.decode(encoding, "replace")] += count
    return [counts.pop(lines.decode(str(one.encoding), "replace"), 0) for one in readings]


def reweighed(
    readings: Sequence[Detection], support: Sequence[int], total: int, prior: Prior = FITTED
) -> list[Detection]:
    """The readings with their new confidences, likeliest first. There are `total` neighbours."""
    weights = []
    for reading, count in zip(readings, support, strict=True):
        share = count / total if count else 0
        gain = prior.mixed * share + _UNANIMOUS * share**prior.sharpness
        gain *= count / (count + prior.half_count)
        gain *= prior.western if reading.encoding == "cp1252" else 1
        weights.append(reading.confidence * (1 + gain))
    # The rest is the chance of a reading that is not listed, or of an encoding that we lack.
    whole = sum(weights) + max(1 - sum(one.confidence for one in readings), 0)
    # Without a majority, neighbours may reorder the readings, but they settle nothing.
    ceiling = SURE if 2 * max(support) > total else readings[0].confidence
    scale = min(1 / whole, ceiling / max(weights))
    pairs = zip(readings, weights, strict=True)
    result = [one._replace(confidence=weight * scale) for one, weight in pairs]
    return sorted(result, key=lambda one: -one.confidence)
