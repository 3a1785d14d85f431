"""Which writer a line comes from: UTF-8, a known lane, or a legacy encoding that is new here."""

from collections.abc import Sequence

import numpy as np

from stream_detect._decoding.lane import Lane
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers import new_statistics
from stream_detect._probers.leanings import RULED_OUT

#: The hypothesis of UTF-8 is the model's first.
_UTF8 = 0
#: In nats, the evidence that it takes to leave a settled legacy encoding for UTF-8,
_MOVE_TO_UTF8 = 4
#: to start a lane beside one that is settled, or one that is not,
_NEW_WRITER = {True: 16, False: 11}
#: and to go from one lane to another.
_OTHER_LANE = 2


def prefers_utf8(line: bytes, lanes: Sequence[Lane], settings: Settings, is_legacy: bool) -> bool:
    start = _leads(lanes[0].statistics.totals) if lanes else _fresh(settings)
    for lane in lanes[1:]:
        start = np.minimum(start, _leads(lane.statistics.totals))
    start[_UTF8] = UNIT * (_MOVE_TO_UTF8 if is_legacy else -1)
    return (
        int(new_statistics(settings, False).starting_at(start).extended(line).totals.argmin())
        == _UTF8
    )


def likeliest_lane(line: bytes, lanes: Sequence[Lane], settings: Settings) -> Lane | None:
    """`lanes` has the latest first. None stands for a new one."""
    starts = [
        _leads(lane.statistics.totals) + UNIT * _OTHER_LANE * bool(age)
        for age, lane in enumerate(lanes)
    ]
    starts.append(_fresh(settings) + UNIT * _NEW_WRITER[lanes[0].is_settled])
    start = np.minimum.reduce(starts)
    scored = new_statistics(settings, False).starting_at(start).extended(line)
    best = int(scored.totals.argmin())
    choice = [int(costs[best]) for costs in starts].index(int(start[best]))
    if choice < len(lanes):
        return lanes[choice]
    # Bytes that fit nothing, or that an existing lane reads the same, start no lane.
    for lane in lanes:
        if lane.statistics.readings and scored.reads_alike(lane.statistics.record()):
            return lane
    return lanes[0] if scored.is_noise() else None


def _fresh(settings: Settings) -> Array:
    totals = new_statistics(settings, False).totals.copy()
    totals[_UTF8] = RULED_OUT
    fresh: Array = totals - totals.min()
    return fresh


def _leads(totals: Array) -> Array:
    """How far each encoding is behind the best. A writer may use any of its languages."""
    model = load()
    best = np.minimum.reduceat(totals, model.first_of_each)
    leads: Array = (best - best.min()).repeat(model.count_of_each)
    return leads
