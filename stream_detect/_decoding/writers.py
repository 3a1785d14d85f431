"""Which writer a line comes from: UTF-8, a known lane, or a legacy encoding that is new here."""

import re
from collections.abc import Sequence

import numpy as np

from stream_detect._decoding.lane import Lane
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers import new_statistics
from stream_detect._probers.leanings import RULED_OUT
from stream_detect._probers.statistics import Statistics
from stream_detect._probers.tally import BEAM

#: The hypothesis of UTF-8 is the model's first.
_UTF8 = 0
#: In nats, the evidence that it takes to leave a stream's only encoding for UTF-8,
_MOVE_TO_UTF8 = 3
#: to start a lane beside one that is settled, or one that is not,
_NEW_WRITER = {True: 13, False: 11}
#: and to go from one lane to another.
_OTHER_LANE = 2
#: The model of UTF-8 reads all ASCII as English, so more context would count against it.
_NEIGHBOURS = re.compile(rb"[\0-\x7f]?(?:[\x80-\xff]+[\0-\x7f]?)+")


def prefers_utf8(line: bytes, lanes: Sequence[Lane], settings: Settings, is_legacy: bool) -> bool:
    newcomer = _fresh(settings) + UNIT * _NEW_WRITER[False] * bool(lanes)
    start = np.minimum.reduce([newcomer, *map(_leads, lanes)])
    start[_UTF8] = UNIT * (_MOVE_TO_UTF8 if is_legacy else -1)
    scored = _scored(b" ".join(_NEIGHBOURS.findall(line)), start, settings)
    return int(scored.totals.argmin()) == _UTF8


def likeliest_lane(line: bytes, lanes: Sequence[Lane], settings: Settings) -> Lane | None:
    """`lanes` has the latest first. None stands for a new one."""
    starts = [_leads(lane) + UNIT * _OTHER_LANE * (lane is not lanes[0]) for lane in lanes]
    starts.append(_fresh(settings) + UNIT * _NEW_WRITER[lanes[0].is_settled])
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
    return new_statistics(settings, False).starting_at(start).extended(line)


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
