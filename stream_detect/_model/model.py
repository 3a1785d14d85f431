"""The packed arrays, made ready for scoring."""

import numpy as np

from stream_detect._encodings.records import INDEX
from stream_detect._model.characters import Characters
from stream_detect._model.format import Arrays
from stream_detect._model.pairs import Pairs
from stream_detect._model.words import Words


class Model:
    """A hypothesis is a number. It stands for a language in an encoding, given by its record."""

    def __init__(self, arrays: Arrays) -> None:
        self.languages: list[str] = arrays.languages.tolist()
        self.records = [INDEX[name] for name in arrays.encodings.tolist()]
        self.record_array = np.array(self.records)
        self.priors = arrays.priors
        self.multi_byte = len(arrays.estimates)
        self.ebcdic_to_ascii = arrays.ebcdic_to_ascii.tobytes()
        self.roles = arrays.roles
        #: The character for each byte, by record; for EBCDIC, after `ebcdic_to_ascii`.
        self.repertoire_units = arrays.repertoires
        self.repertoires = [row.tobytes().decode("utf-16-le") for row in arrays.repertoires]
        #: The hypotheses of one encoding lie together.
        self.first_of_each = np.flatnonzero(np.diff(self.record_array, prepend=-1))
        self.count_of_each = np.diff(self.first_of_each, append=len(self.records))
        self.record_of_each = self.record_array[self.first_of_each]
        self.place_of = {int(record): place for place, record in enumerate(self.record_of_each)}
        self.span_of = {
            self.records[first]: (int(first), int(first + count))
            for first, count in zip(self.first_of_each, self.count_of_each, strict=True)
        }

        english = self.languages.index("en")
        self.pairs = Pairs(arrays, english)
        self.words = Words(arrays, english)
        self.characters = {
            language: Characters(arrays, index)
            for index, language in enumerate(arrays.character_languages.tolist())
        }
