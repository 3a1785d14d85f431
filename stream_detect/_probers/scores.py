"""Ranks the legacy encodings by how likely each makes the evidence.

A hypothesis is a language in an encoding. All pay for the same bytes on one integer scale, in up
to three steps: byte pairs, for all of them at once; decoded characters, for the multi-byte ones
that could still win; and whole words, when rivals that give different text are close.
"""

import re
from codecs import charmap_decode
from functools import cache
from math import exp
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np

from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.records import ENCODINGS, INDEX, Kind
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._model.model import Model
from stream_detect._model.pairs import NOISE
from stream_detect._probers.priors import priors_for
from stream_detect._probers.repeats import Words, drop_repeats
from stream_detect._probers.utf8 import high_bytes, without_context

#: Whatever is further behind than this is out of the running.
BEAM = 11 * UNIT
#: The model is surer of itself than it should be; this much cost is one nat of confidence.
_TEMPERATURE = 1.25 * UNIT
#: The prior cost of bytes that are no text that we know.
_NOISE_PRIOR = 12 * UNIT
#: A rival must explain the bytes this much better than noise does to overrule a claim.
_OVERRULING = (18 * UNIT, 15 * UNIT)
#: Validity is a claim too, and a stronger one for each different byte beyond three.
_UTF8_BY_LUCK = 15 * UNIT
_LUCK_PER_BYTE = 4 * UNIT
_CUT_OFF = 14 * UNIT
_FAULT = 25 * UNIT
#: Between blocks, a stream may change its language at this cost.
CHANGE_OF_LANGUAGE = 8 * UNIT

_UTF8 = INDEX["utf-8"]
_WEIGHT = itemgetter(0)
_UNDEFINED = re.compile("[\x80-\x9f\ufffd]")
IS_MULTI_BYTE = [encoding.kind is Kind.MULTI_BYTE for encoding in ENCODINGS]


class Machine(NamedTuple):
    """The state of a multi-byte encoding's state machine."""

    partial: bytes = b""
    faults: int = 0
    #: Equal for encodings that have given equal text.
    signature: int = 0


_START = Machine()


class Reading(NamedTuple):
    """One text, and the likeliest of the encodings that give it."""

    weight: float
    record: int
    text: str | int


@cache
def _reader(record: int, browser: bool) -> Reader:
    return reader_for(ENCODINGS[record].name, browser=browser)


class Scores:
    """The evidence so far. `extended` returns a new Scores, so looking ahead changes nothing."""

    __slots__ = (
        "blocks",
        "ebcdic",
        "is_utf8",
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
        self.noise = _NOISE_PRIOR
        self.machines: dict[int, Machine] = {}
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

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.settings, twin.ebcdic, twin.totals = self.settings, self.ebcdic, self.totals
        twin.noise, twin.noise_weight, twin.readings = self.noise, self.noise_weight, self.readings
        twin.machines, twin.seen = self.machines, self.seen
        twin.words, twin.sample, twin.blocks = self.words, self.sample, self.blocks
        twin.priors, twin.running, twin.is_utf8 = self.priors, self.running, self.is_utf8
        return twin

    def with_settings(self, settings: Settings) -> Self:
        twin = self.copy()
        twin.settings, twin.priors = settings, priors_for(settings, self.ebcdic)
        twin.totals = self.totals - self.priors.costs + twin.priors.costs
        return twin

    def extended(self, block: bytes, final: bool = False) -> Self:
        model, twin = load(), self.copy()
        before, twin.blocks = self.totals, self.blocks + 1
        twin.seen = high_bytes(block)
        if self.blocks:
            best = np.minimum.reduceat(before, model.first_of_each) + CHANGE_OF_LANGUAGE
            before = np.minimum(before, best.repeat(model.count_of_each))
            twin.seen = bytes(set(self.seen + twin.seen))
        twin.is_utf8 = self.is_utf8 and block.decode(errors="ignore").encode() == block
        continues = bool(self.machines) and any(state.partial for state in self.machines.values())
        sample, open_ended, twin.words = drop_repeats(
            without_context(block) if twin.is_utf8 else block, self.words, keep_first=continues
        )
        twin.sample = sample
        pair_costs, sums = model.pairs.costs(sample)
        totals = twin.totals = before + sums[:NOISE]
        twin.noise += sums.item(NOISE)
        twin._run_machines(model, before, open_ended, final)
        if not twin.rank(unless_rivals=True):
            close = (totals <= totals.item(totals.argmin()) + BEAM).nonzero()[0]
            corrections = model.words.corrections(sample, pair_costs, close)
            refined = totals.take(close) + corrections
            # Those that were not looked at again must not gain by it.
            loss = corrections.item(refined.argmin())
            totals[close] = refined - loss if loss > 0 else refined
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
        twin.machines = {key: Machine(b"", *state[1:]) for key, state in self.machines.items()}
        twin.words = {} if forget_words else self.words
        return twin

    def _run_machines(self, model: Model, before: Array, open_ended: bool, final: bool) -> None:
        """Replace the estimate with the true cost, for multi-byte hypotheses in the running."""
        totals, count = self.totals, model.multi_byte
        best, claimed = totals.item(count + totals[count:].argmin()), self.priors.claimed
        estimates = totals[:count].tolist()
        previous = self.machines
        # Whoever led or is claimed gets a true hearing, however poor the estimate.
        leader = model.records[before.argmin()]
        heard = (*claimed, leader) if IS_MULTI_BYTE[leader] and leader != _UTF8 else claimed
        if not previous and not heard and min(estimates) > best + BEAM:
            return
        machines = self.machines = {
            record: Machine(b"", state.faults) for record, state in previous.items() if state.faults
        }
        body = self.sample[1:-1] if open_ended else self.sample[1:]
        costs: dict[tuple[str, str], int] = {}
        # If one estimate proves too high, so may those of its siblings.
        excess = 0
        for hypothesis in sorted(range(count), key=estimates.__getitem__):
            estimate, record = estimates[hypothesis] - excess, model.records[hypothesis]
            if estimate > best + BEAM and record not in heard:
                continue
            partial, faults, signature = previous.get(record, _START)
            data = partial + body
            reader = _reader(record, record in claimed)
            text, consumed, fault = reader.read(data, False)
            if fault and estimate + _FAULT > min(best, self.noise) + BEAM and record not in heard:
                # Hopeless, so spare the search for further faults, and take them to be many.
                totals[hypothesis] += _FAULT * (1 + len(data) // 8)
                machines[record] = Machine(b"", faults + 1)
                continue
            if fault:
                text, consumed, found = reader.decode(data, False)
                fault = len(found)
            key = model.languages[hypothesis], text
            if key not in costs:
                costs[key] = model.characters[key[0]].cost(
                    f" {text} " if open_ended else f" {text}"
                )
            is_cut_off = final and consumed < len(data)
            cost, fault = costs[key] + _CUT_OFF * is_cut_off, fault + is_cut_off
            totals[hypothesis] = total = before.item(hypothesis) + cost
            best, excess = min(best, total), max(excess, estimates[hypothesis] - total)
            machines[record] = Machine(data[consumed:], faults + fault, hash((signature, text)))

    def rank(self, beam: int = BEAM, unless_rivals: bool = False) -> bool:
        """Group the encodings in the running by their text, and say whether that was done."""
        model = load()
        costs = np.minimum.reduceat(self.totals, model.first_of_each)
        if self.is_utf8 and self.seen:
            luck = _UTF8_BY_LUCK + _LUCK_PER_BYTE * max(len(set(self.seen)) - 3, 0)
            costs[_UTF8] = min(costs[_UTF8], self.noise - luck)
        if self.priors.claimed:
            self._uphold_claims(costs, model)
        best = costs.item(costs.argmin())
        places = (costs <= best + beam).nonzero()[0]
        running = model.record_of_each.take(places).tolist()
        groups: dict[str | int, list[Any]] = {}
        for cost, record in sorted(zip(costs.take(places).tolist(), running, strict=False)):
            weight, text = exp((best - cost) / _TEMPERATURE), self.text(record, model)
            if text in groups:
                groups[text][0] += weight
            elif groups and unless_rivals:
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
            if record in self.priors.names and self.is_valid(record):
                place = model.record_of_each == record
                costs[place] = np.minimum(costs[place], self.noise - margin)

    def text(self, record: int, model: Model) -> str | int:
        """Equal for the encodings that read the bytes in question alike."""
        if IS_MULTI_BYTE[record]:
            machine = self.machines.get(record)
            return machine.signature if machine and machine.signature else record
        return charmap_decode(self.seen, "strict", model.repertoires[record])[0]

    def is_valid(self, record: int) -> bool:
        """The verdict of the encoding's state machine."""
        text = self.text(record, load())
        if isinstance(text, int):
            return not self.machines.get(record, _START).faults
        if record in self.priors.claimed and ENCODINGS[record].name.startswith("cp"):
            # Browsers read the holes of a Windows page as controls.
            text = "".join(char for byte, char in zip(self.seen, text, strict=True) if byte >= 0xA0)
        return not _UNDEFINED.search(text)

    def hypothesis(self, record: int) -> int:
        """The likeliest language for an encoding."""
        start, stop = load().span_of[record]
        return start + int(self.totals[start:stop].argmin())
