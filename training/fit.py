"""Fit the priors and the engine's numbers to the development cases.

`priors` rewrites training/priors.json and the priors in the model. `numbers` rewrites those of
stream_detect/_tuning.py that the cases bear on, the confidence's temperature among them.
"""

import argparse
import json
import math
import re
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import stream_detect as sd
from stream_detect import _tuning
from stream_detect._encodings.records import ENCODINGS
from stream_detect._hints import NO_HINTS
from stream_detect._model import format, load
from stream_detect._model.format import UNIT
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.sampler import Sampler
from training import development, priors
from training.development import Case
from training.priors import Hypothesis

#: The numbers to fit, each with its step.
NUMBERS = {
    "TEMPERATURE": 0.15,
    "DECLARED": 1,
    "OVERRULING": 3,
    "CONTEXT_BYTES": 4,
    "CONTEXT_NATS": 1,
    "TABLE_ENTRIES": 1,
    "BORROWED_WORD": 1,
    "CHANGE_OF_LANGUAGE": 2,
    "VALID_UTF8": 3,
    "VALID_UTF8_PER_BYTE": 2,
}
#: A step must lower the loss by this share.
_WORTHWHILE = 0.002

#: The rivals that are kept for each case, and the lead in nats that leaves nothing to learn.
_RIVALS = 24
_CLEAR = 15
#: The share of cases that are mislabelled or hopeless, and must not pull at the priors.
_HOPELESS = 0.01
#: How firmly the priors keep to the shares of real traffic.
_RIDGE = 1e-3
_STEPS = 300


def is_right(case: Case, name: str | None) -> bool:
    return bool(name) and case.data.decode(name, "replace") == case.data.decode(case.encoding)


def _rivals(case: Case) -> tuple[np.ndarray, np.ndarray, list[bool]]:
    """The best hypothesis of each leading encoding, its cost in nats, and whether it is right."""
    sampler, statistics = Sampler(), new_statistics(NO_HINTS, False)
    sampler.add(case.data)
    for block in iter(sampler.next_block, b""):
        if (statistics := statistics.extended(block)).is_sure():
            break
    else:
        statistics = statistics.extended(sampler.rest(), final=True)
    costs = np.minimum.reduceat(statistics.totals, load().first_of_each)
    records = load().record_of_each[costs.argsort()[:_RIVALS]].tolist()
    leaders = np.array(list(map(statistics.hypothesis, records)))
    right = [is_right(case, ENCODINGS[record].name) for record in records]
    return leaders, statistics.totals[leaders] / UNIT, right


def fit_priors(cases: list[Case]) -> None:
    """Make the right text as likely as can be, by gradient descent with Adam's step sizes."""
    arrays, fitted = format.read(format.PATH), priors.read_fitted()
    everything = [
        Hypothesis(ENCODINGS[record], *json.loads(variant))
        for record, variant in zip(load().records, arrays.variants.tolist(), strict=True)
    ]
    traits = sorted({trait for one in everything for trait in one.traits()})
    has_trait = np.array([np.isin(traits, one.traits()) for one in everything], float)

    cases = [case for case in cases if not case.content_type]
    cases = [case for case in cases if sd.detect(case.data).evidence is sd.Evidence.STATISTICS]
    leaders, costs, right = map(np.array, zip(*map(_rivals, cases), strict=True))
    costs -= costs[:, :1]
    is_open = ((costs < _CLEAR) & right).any(axis=1) & ((costs < _CLEAR) & ~right).any(axis=1)
    leaders, costs, right = leaders[is_open], costs[is_open], right[is_open]
    weights = np.array([case.weight for case in cases])[is_open, None]

    start = np.array([fitted.get(trait, 0.0) for trait in traits])
    nats, mean, square = start.copy(), 0, 0
    for step in range(_STEPS):
        odds = np.exp(((has_trait @ (nats - start))[leaders] - costs) / _tuning.TEMPERATURE)
        odds /= odds.sum(axis=1, keepdims=True)
        chance = (odds * right).sum(axis=1, keepdims=True)
        slopes = weights * odds * (chance - right) / (chance + _HOPELESS)
        slope = np.bincount(leaders.ravel(), slopes.ravel(), len(everything)) @ has_trait
        slope += _RIDGE * nats
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        nats -= 0.05 * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-9)

    fitted = {trait: n for trait, n in zip(traits, nats.round(1).tolist(), strict=True) if n}
    priors.FITTED.write_text(json.dumps(fitted, indent=0) + "\n")
    format.write(arrays._replace(priors=priors.costs(everything)), format.PATH)


def _loss(path: Path) -> float:
    """The errors, and the logarithmic score of the confidence, which is worst if sure and wrong."""
    total = 0.0
    for case in development.read(path):
        name, confidence, *_ = sd.detect(case.data, content_type=case.content_type)
        right = is_right(case, name)
        surprise = -math.log(max(confidence, _HOPELESS) if right else max(1 - confidence, 1e-4))
        total += case.weight * ((not right) + surprise / 2)
    return total


def _write(name: str, value: float) -> None:
    source = Path(_tuning.__file__)
    source.write_text(re.sub(f"(?m)^{name} = .*", f"{name} = {value:g}", source.read_text()))


def _loss_with(path: Path, name: str, value: float) -> float:
    _write(name, value)
    # The engine reads its numbers as it is imported, so each trial takes a new process.
    with get_context("spawn").Pool(1) as pool:
        loss = pool.apply(_loss, [path])
    print(f"{name} = {value:g}: {loss:.5f}", flush=True)
    return loss


def fit_numbers(path: Path) -> None:
    best = _loss(path)
    for name, step in NUMBERS.items():
        value = start = getattr(_tuning, name)
        for change in step, -step:
            while value + change > 0:
                if (loss := _loss_with(path, name, value + change)) > best * (1 - _WORTHWHILE):
                    break
                value, best = value + change, loss
            if value != start:
                break
        _write(name, value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["priors", "numbers"])
    parser.add_argument("cases", type=Path, help="from training.development")
    args = parser.parse_args()
    if args.what == "priors":
        fit_priors(development.read(args.cases))
    else:
        fit_numbers(args.cases)


if __name__ == "__main__":
    main()
