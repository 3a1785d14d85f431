"""The prior of each hypothesis: its share of real traffic, and what `training.fit` adds."""

import json
from functools import reduce
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stream_detect._encodings.records import Encoding
from stream_detect._model.format import UNIT
from training.genres import ALPHABET, CJK_TABLE, DRAWING, FIELDS, MEASURES, TABLE
from training.languages import CJK, LANGUAGES, OTHER_ALPHABETS, tag_of

FITTED = Path(__file__).with_suffix(".json")

#: Nats for each trait, where the fit starts from.
_ASSUMED = {
    "unlisted language": -3,
    "capitals": -3,
    "he/visual": -1,
    "he/pointed": -4,
    TABLE: -3,
    CJK_TABLE: -6,
    FIELDS: -5,
    ALPHABET: -5,
    MEASURES: -2,
    DRAWING: -2,
    "drawing in cp437": 2,
    "drawing in koi8-r": -4,
    "drawing in koi8-u": -4,
    # Romanian has the same bytes here as in cp1250, which is what files nearly always are.
    "ro in iso8859-16": -8,
}


class Hypothesis(NamedTuple):
    encoding: Encoding
    spelling: str
    capitals: bool = False

    @property
    def language(self) -> str:
        return (
            ""
            if self.spelling in (TABLE, DRAWING, FIELDS, ALPHABET, CJK_TABLE)
            else tag_of(self.spelling)
        )

    def traits(self) -> list[str]:
        """Each adds its nats to the prior."""
        name, listed = self.encoding.name, self.encoding.languages.split()
        if not listed:
            return []
        usual = listed[:1] if self.language in CJK else ["", *listed]
        flags = {"unlisted language": self.language not in usual, "capitals": self.capitals}
        flags["other alphabet"] = self.language in OTHER_ALPHABETS
        flags["CJK"] = self.language in CJK
        return [name, self.spelling, f"{self.spelling} in {name}", *filter(flags.get, flags)]

    def prior(self, fitted: dict[str, float]) -> float:
        traits = (_ASSUMED.get(trait, 0) + fitted.get(trait, 0) for trait in self.traits())
        # `sum` rounds its floats otherwise from Python 3.12 on, which would change the model.
        return self.encoding.prior + LANGUAGES.get(self.language, 0) + reduce(add, traits, 0)


def read_fitted() -> dict[str, float]:
    return json.loads(FITTED.read_bytes())


def costs(hypotheses: list[Hypothesis]) -> np.ndarray:
    fitted = read_fitted()
    return np.rint([-UNIT * one.prior(fitted) for one in hypotheses]).astype(np.int32)
