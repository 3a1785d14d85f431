"""What the model knows of encodings and hypotheses, and its arrays.

A *hypothesis* is an encoding together with a language, or with none, as in a table. Encodings and
hypotheses are both known by number. UTF-8 comes first, then the other multi-byte encodings, the
single-byte ones and EBCDIC. The last of each is *noise*: bytes that are no text that we know.
"""

from functools import cache
from typing import Any

from stream_detect._encodings.records import ANSI_AND_OEM, WIDER_FORMS
from stream_detect._model import format
from stream_detect._model.encoding_set import EncodingSet

#: UTF-8's number, as an encoding and as a hypothesis.
UTF8 = 0


class Model:
    def __init__(self, facts: dict[str, Any], arrays: dict[str, memoryview]) -> None:
        self.arrays = arrays
        #: By encoding, without noise.
        self.names: list[str] = facts["names"]
        self.numbers = {name: number for number, name in enumerate(self.names)}
        #: By encoding: those that Windows uses beside it, and those that only add to it.
        self.partners = self._related([*ANSI_AND_OEM, *[pair[::-1] for pair in ANSI_AND_OEM]])
        self.wider_forms = self._related([pair[::-1] for pair in WIDER_FORMS.items()])
        #: By hypothesis: its language, which is empty if there is none, and a number for that.
        self.languages: list[str] = facts["languages"]
        self.language_of = bytes(map(sorted(set(self.languages)).index, self.languages))
        self.encoding_of = arrays["encoding_of"].tobytes()
        #: By encoding: where its hypotheses start. Those of the next encoding follow them.
        self.first_hypotheses: list[int] = arrays["first_hypotheses"].tolist()
        self.noise = len(self.languages) - 1
        #: How many encodings are multi-byte, and how many hypotheses.
        self.multi_byte_encodings = len(arrays["characters"])
        self.multi_byte_hypotheses = self.first_hypotheses[self.multi_byte_encodings]
        #: For two single-byte encodings: a bit for each high byte that they read differently.
        self.disputed_bytes = arrays["disputed_bytes"]
        #: The languages that have a character model, with how typical text fits each.
        self.typical_ratios: dict[str, float] = facts["typical_ratios"]
        self.character_languages = list(self.typical_ratios)
        self.ebcdic_to_ascii = arrays["ebcdic_to_ascii"].tobytes()

    def __reduce__(self) -> tuple[object, ...]:
        return load, ()

    def row(self, array: str, index: int) -> memoryview:
        """One row of an array, flattened."""
        rows = self.arrays[array]
        return rows[index : index + 1].cast("B").cast(rows.format)  # type: ignore[call-overload, no-any-return]

    def hypotheses(self, encoding: int) -> range:
        return range(self.first_hypotheses[encoding], self.first_hypotheses[encoding + 1])

    def _related(self, pairs: list[tuple[str, str]]) -> list[EncodingSet]:
        related = [EncodingSet() for _ in self.names]
        for one, other in pairs:
            related[self.numbers[one]].add(self.numbers[other])
        return related


@cache
def load() -> Model:
    return Model(*format.read(format.PATH))
