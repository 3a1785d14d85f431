"""Ranks the legacy encodings by how likely each makes the evidence.

A hypothesis is a language in an encoding. All pay for the same bytes on one integer scale, in up
to three steps: byte pairs, for all of them at once; decoded characters, for the multi-byte ones
that could still win; and whole words, when rivals that give different text are close.
"""

import re
from codecs import charmap_decode
from math import exp
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np

from stream_detect import _tuning
from stream_detect._encodings.records import ENCODINGS, INDEX, Kind
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._model.model import Model
from stream_detect._model.pairs import NOISE
from stream_detect._probers import distribution, sequences
from stream_detect._probers.context import damped
from stream_detect._probers.priors import priors_for
from stream_detect._probers.repeats import Words, drop_repeats
from stream_detect._probers.state_machine import START, MachineState
from stream_detect._probers.utf8 import high_bytes, is_valid, without_context

BEAM = _tuning.BEAM * UNIT
CHANGE_OF_LANGUAGE = _tuning.CHANGE_OF_LANGUAGE * UNIT
_LAST_LOOK = _tuning.LAST_LOOK * UNIT
_OVERRULING = _tuning.OVERRULING, _tuning.OVERRULING - _tuning.SECOND_OVERRULING_LESS
_TEMPERATURE = _tuning.TEMPERATURE * UNIT

_UTF8 = INDEX["utf-8"]
_WEIGHT = itemgetter(0)
_UNDEFINED = re.compile("[\x80-\x9f\ufffd]")
IS_MULTI_BYTE = [encoding.kind is Kind.MULTI_BYTE for encoding in ENCODINGS]


class Reading(NamedTuple):
    """One text, and the likeliest of the encodings that give it."""

    weight: float
    record: int
    text: str | int


class Scores:
    """The evidence so far. `extended` returns a new Scores, so looking ahead changes nothing."""

    __slots__ = (
        "blocks",
        "ebcdic",
        "is_utf8",
        "leader",
        "machines",
        "noise",
        "noise_weight",
        "priors",
        "readings",
        "running",
        "sample",
        "seen",
        "settings",
        "totals",
        "words",
    )  # fmt: skip

    def __init__(self, settings: Settings, ebcdic: bool) -> None:
        self.settings = settings
        self.ebcdic = ebcdic
        self.priors = priors_for(settings, ebcdic)
        self.blocks = 0
        #: Whether all the evidence is valid UTF-8, and that may be the answer.
        self.is_utf8 = _UTF8 in self.priors.names
        #: The cost of the evidence under each hypothesis, prior included, and as noise.
        self.totals: Array = self.priors.costs
        self.noise = _tuning.NOISE_PRIOR * UNIT
        self.machines: dict[int, MachineState] = {}
        #: The high bytes whose reading is in question.
        self.seen = b""
        self.words: Words = {}
        #: The evidence of the latest block.
        self.sample = b"  "
        #: Best first.
        self.readings: list[Reading] = []
        self.noise_weight = 0.0
        #: The records of all the encodings in the running.
        self.running: list[int] = []
        #: The best reading's hypothesis and the record that names it, once they are asked for.
        self.leader: tuple[int, int] | None = None

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.settings, twin.ebcdic, twin.totals = self.settings, self.ebcdic, self.totals
        twin.noise, twin.noise_weight, twin.readings = self.noise, self.noise_weight, self.readings
        twin.machines, twin.seen = self.machines, self.seen
        twin.words, twin.sample, twin.blocks = self.words, self.sample, self.blocks
        twin.priors, twin.running, twin.is_utf8 = self.priors, self.running, self.is_utf8
        twin.leader = None
        return twin

    def with_settings(self, settings: Settings) -> Self:
        twin = self.copy()
        twin.settings, twin.priors = settings, priors_for(settings, self.ebcdic)
        twin.totals = self.totals - self.priors.costs + twin.priors.costs
        return twin

    def extended(self, block: bytes, final: bool = False, may_be_utf8: bool = True) -> Self:
        """A caller who knows that the block is not UTF-8 can spare it that check."""
        model, twin = load(), self.copy()
        before, twin.blocks = self.totals, self.blocks + 1
        twin.seen = high_bytes(block)
        if self.blocks:
            best = np.minimum.reduceat(before, model.first_of_each) + CHANGE_OF_LANGUAGE
            before = np.minimum(before, best.repeat(model.count_of_each))
            twin.seen = bytes(set(self.seen + twin.seen))
        twin.is_utf8 = self.is_utf8 and may_be_utf8 and is_valid(block)
        continues = bool(self.machines) and any(state.partial for state in self.machines.values())
        context, words, open_ended, twin.words = drop_repeats(
            without_context(block) if twin.is_utf8 else block, self.words, continues
        )
        twin.sample = b" " + context + words
        context_costs, sums = model.pairs.sums(twin.sample, len(context))
        if context_costs is not None:
            context_costs = damped(context_costs)[model.pairs.ascii_column]
            before = before + context_costs[:NOISE]
            twin.noise += context_costs.item(NOISE)
        totals = twin.totals = before + sums[:NOISE]
        twin.noise += sums.item(NOISE)
        twin.machines, texts = distribution.rescore(
            model, words, before, totals, twin.noise, self.machines, self.priors.claimed,
            open_ended, final,
        )  # fmt: skip
        if not twin.rank(unless_within=_LAST_LOOK if final else BEAM):
            sequences.rescore(model, twin.sample, totals, texts, len(context), context_costs)
            twin.rank()
        return twin

    def starting_at(self, totals: Array) -> Self:
        twin = self.copy()
        twin.totals = totals
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def restarted(self, forget_words: bool = False) -> Self:
        """Made ready for a block that does not follow on from the last."""
        twin = self.copy()
        twin.machines = {key: state._replace(partial=b"") for key, state in self.machines.items()}
        twin.words = {} if forget_words else self.words
        return twin

    def rank(self, beam: int = BEAM, unless_within: int = -1) -> bool:
        """Group the encodings in the running by their text, unless two texts are that close."""
        model = load()
        costs = np.minimum.reduceat(self.totals, model.first_of_each)
        if self.is_utf8 and self.seen:
            luck = _tuning.VALID_UTF8 + _tuning.VALID_UTF8_PER_BYTE * max(
                len(set(self.seen)) - 3, 0
            )
            costs[_UTF8] = min(costs[_UTF8], self.noise - luck * UNIT)
        if self.priors.claimed:
            self._uphold_claims(costs, model)
        best = costs.item(costs.argmin())
        places = (costs <= best + beam).nonzero()[0]
        running = model.record_of_each[places].tolist()
        groups: dict[str | int, list[Any]] = {}
        for cost, record in sorted(zip(costs[places].tolist(), running)):  # noqa: B905
            weight, text = exp((best - cost) / _TEMPERATURE), self.text(record, model)
            if text in groups:
                groups[text][0] += weight
            elif groups and cost <= best + unless_within:
                return False
            else:
                groups[text] = [weight, record, text]
        self.readings = list(map(Reading._make, groups.values()))
        if len(groups) > 1:
            self.readings.sort(key=_WEIGHT, reverse=True)
        self.running = running
        self.noise_weight = exp(min((best - self.noise) / _TEMPERATURE, 50))
        return True

    def _uphold_claims(self, costs: Array, model: Model) -> None:
        """However odd its text, a claim yields only to a rival that clearly beats noise."""
        for record, margin in zip(self.priors.claimed, _OVERRULING, strict=False):
            place, most = model.place_of[record], self.noise - margin * UNIT
            if costs.item(place) > most and record in self.priors.names and self.is_valid(record):
                costs[place] = most

    def text(self, record: int, model: Model) -> str | int:
        """Equal for the encodings that read the bytes in question alike."""
        if IS_MULTI_BYTE[record]:
            machine = self.machines.get(record)
            return machine.text_hash if machine and machine.text_hash else record
        return charmap_decode(self.seen, "strict", model.repertoires[record])[0]

    def is_valid(self, record: int) -> bool:
        """Whether the encoding can decode all the evidence."""
        text = self.text(record, load())
        if isinstance(text, int):
            return not self.machines.get(record, START).malformed
        if record in self.priors.claimed and ENCODINGS[record].name.startswith("cp"):
            # Browsers read the holes of a Windows page as controls.
            text = "".join(char for byte, char in zip(self.seen, text, strict=True) if byte >= 0xA0)
        return not _UNDEFINED.search(text)

    def hypothesis(self, record: int) -> int:
        """The likeliest language for an encoding."""
        start, stop = load().span_of[record]
        return start + int(self.totals[start:stop].argmin())
