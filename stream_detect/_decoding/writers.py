"""Which writer a line comes from: UTF-8, a known lane, or a legacy encoding that is new here."""

from collections.abc import Sequence

import numpy as np

from stream_detect._decoding.habits import unusual_lines
from stream_detect._decoding.lane import Lane
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.priors import RULED_OUT
from stream_detect._probers.repeats import without_echoes
from stream_detect._probers.scores import BEAM
from stream_detect._probers.statistics import Statistics
from stream_detect._probers.utf8 import without_context

#: UTF-8 is the first record, and the model's first hypothesis.
_UTF8 = 0
#: In nats, by the stream's leaning: the prior cost of the best legacy reading. That of UTF-8 is -5.
_LEGACY_PRIOR = {1: 2, 0: -4, -1: -8}
#: The evidence that it takes to start a lane beside one that is settled, or one that is not,
_NEW_WRITER = {True: 13, False: 11}
#: and to go from one lane to another.
_OTHER_LANE = 2


def prefers_utf8(line: bytes, lanes: Sequence[Lane], settings: Settings, leaning: int) -> bool:
    """`leaning` is 1 after a line of UTF-8, -1 if all so far has been legacy, and otherwise 0."""
    newcomer = _fresh(settings) + UNIT * _NEW_WRITER[False] * bool(lanes)
    start = np.minimum.reduce([newcomer, *map(_leads, lanes)]) + UNIT * _LEGACY_PRIOR[leaning]
    start[_UTF8] = load().priors[_UTF8]
    return _scored(without_context(line), start, settings).readings[0].record == _UTF8


def is_usual(context: bytes, line: bytes, hypothesis: int) -> bool:
    return not unusual_lines((context[-1:] or b" ") + line, hypothesis)


def likeliest_lane(line: bytes, lanes: Sequence[Lane], settings: Settings) -> Lane | None:
    """`lanes` has the latest first. None stands for a new one."""
    starts = [_leads(lane) + UNIT * _OTHER_LANE * (lane is not lanes[0]) for lane in lanes]
    # A second writer with a rare encoding is rarer still.
    starts.append(_fresh(settings) * 3 // 2 + UNIT * _NEW_WRITER[lanes[0].is_settled])
    scored = _scored(line, np.minimum.reduce(starts), settings)
    best = scored.totals.argmin()
    choice = min(range(len(starts)), key=lambda index: starts[index][best])
    if choice < len(lanes):
        return lanes[choice]
    # Bytes that an existing lane reads the same, or that fit nothing, start no lane.
    for lane in lanes:
        if lane.statistics.readings and scored.reads_alike(lane.statistics.record()):
            return lane
    return lanes[0] if scored.is_noise() else None


def _scored(line: bytes, start: Array, settings: Settings) -> Statistics:
    return new_statistics(settings, False).starting_at(start).extended(without_echoes(line))


def _fresh(settings: Settings) -> Array:
    totals = new_statistics(settings, False).totals
    fresh: Array = totals - totals[_UTF8 + 1 :].min()
    fresh[_UTF8] = RULED_OUT
    return fresh


def _leads(lane: Lane) -> Array:
    """How far each encoding is behind the lane's best. A writer may use any of its languages."""
    model, statistics = load(), lane.statistics
    best = np.minimum.reduceat(statistics.totals, model.first_of_each)
    best -= best[best.argmin()]
    if lane.is_settled:
        # Text has gone out in this encoding: a line that reads otherwise has another writer.
        best[best > BEAM] = RULED_OUT
    leads: Array = best.repeat(model.count_of_each)
    return leads
