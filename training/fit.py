"""Fit the priors and the engine's numbers to the development cases.

`priors` rewrites training/priors.json and the priors in the model. `numbers` rewrites
stream_detect/_model/parameters.py, to minimise a loss over single inputs and over streams.
"""

import argparse
import json
import math
import pickle
import re
import subprocess
import sys
from array import array
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import stream_detect as sd
from stream_detect._encodings.records import ENCODINGS, INDEX
from stream_detect._model import format, load, parameters
from stream_detect._model.format import UNIT
from stream_detect._settings import NO_HINTS
from training import development, priors, real_files, streams
from training.development import Case
from training.priors import Hypothesis

#: Each number is tried this many times greater, and smaller, for as long as that pays.
_FACTOR = 1.5
#: A step must lower the loss by this share.
_WORTHWHILE = 0.002
#: And it must keep these passing: they hold promises on which the cases are too few to insist.
_TESTS = (
    sys.executable,
    "-Bm",
    "pytest",
    "-x",
    "--ff",
    "tests/core",
    "tests/model",
    "tests/test_pages.py",
)
_THINNING, _UNTHINNED = 4, ("real", "translated files")
#: What a share of wrong lines weighs in each suite of streams. The single inputs weigh about 2.6.
#: Text in one encoding is ordinary, and outranks all the rest.
_SUITES = {
    "one encoding": 1.5,
    "in a row": 0.05,
    "interleaved": 0.05,
    "mixed, at once": 0.05,
    "two Windows pages": 0.05,
    "beside UTF-8": 0.3,
    "cut UTF-8": 0.1,
    "stray bytes": 0.03,
    "two in a line": 0.02,
    "false header": 0.1,
}
#: The loss if every line of one encoding missed the fast path. Without it, none would take it.
_SLOWNESS = 0.01
#: A file's errors are seldom independent, so they count as this power of their number.
_DAMPING = 0.75

#: The rivals that are kept for each case, and the lead in nats that leaves nothing to learn.
_RIVALS = 24
_CLEAR = 15
#: The samples of a case that its priors are fitted to.
_SAMPLES = 8
#: The share of cases that are mislabelled or hopeless, and must not pull at the priors.
_HOPELESS = 0.01
#: How firmly the priors keep to the shares of real traffic.
_RIDGE = 3e-4
_STEPS = 300


def is_right(case: Case, name: str | None) -> bool:
    return bool(name) and case.data.decode(name, "replace") == case.data.decode(case.encoding)


def _rivals(case: Case) -> tuple[list[int], np.ndarray, list[bool]]:
    """The best hypothesis of each leading encoding, its cost in nats, and whether it is right."""
    from stream_detect._probers.emission import scorer
    from stream_detect._probers.priors import Costs, priors_for

    model, emission, data, start = load(), scorer(), case.data, 0
    totals = np.array(priors_for(NO_HINTS, False).costs.values, int)
    totals[0] = totals.max()
    for _ in range(_SAMPLES):
        prior = array("h", (totals - totals[:-1].min()).clip(0, 30_000).tolist())
        emission.score(data, start, len(data), Costs(prior), True)
        totals += emission.costs
        if (start := emission.sample.end) == len(data):
            break
    each = [min(model.hypotheses(e), key=totals.__getitem__) for e in range(1, len(model.names))]
    leaders = sorted(each, key=totals.__getitem__)[:_RIVALS]
    right = [is_right(case, model.names[model.encoding_of[leader]]) for leader in leaders]
    return leaders, totals[leaders] / UNIT, right


def fit_priors(cases: list[Case]) -> None:
    """Make the right text as likely as can be, by gradient descent with Adam's step sizes."""
    model, (facts, arrays), fitted = load(), format.read(format.PATH), priors.read_fitted()
    everything = [
        Hypothesis(ENCODINGS[INDEX[model.names[encoding]]], *json.loads(variant))
        for encoding, variant in zip(model.encoding_of, facts["variants"], strict=False)
    ]
    traits = sorted({trait for one in everything for trait in one.traits()})
    has_trait = np.array([np.isin(traits, one.traits()) for one in everything], float)

    by_statistics = sd.Evidence.STATISTICS, sd.Evidence.FALLBACK
    cases = [case for case in cases if not case.content_type and case.encoding != "utf-8"]
    cases = [case for case in cases if sd.detect(case.data).evidence in by_statistics]
    leaders, costs, right = map(np.array, zip(*map(_rivals, cases), strict=True))
    costs -= costs[:, :1]
    is_open = ((costs < _CLEAR) & right).any(axis=1) & ((costs < _CLEAR) & ~right).any(axis=1)
    leaders, costs, right = leaders[is_open], costs[is_open], right[is_open]
    weights = np.array([case.weight for case in cases])[is_open, None]

    start = np.array([fitted.get(trait, 0.0) for trait in traits])
    nats, mean, square = start.copy(), 0, 0
    for step in range(_STEPS):
        odds = np.exp(((has_trait @ (nats - start))[leaders] - costs) / parameters.TEMPERATURE)
        odds /= odds.sum(axis=1, keepdims=True)
        chance = (odds * right).sum(axis=1, keepdims=True)
        slopes = weights * odds * (chance - right) / (chance + _HOPELESS)
        slope = np.bincount(leaders.ravel(), slopes.ravel(), len(everything)) @ has_trait
        slope += _RIDGE * nats
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        nats -= 0.05 * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-9)

    fitted = {trait: n for trait, n in zip(traits, nats.round(1).tolist(), strict=True) if n}
    priors.FITTED.write_text(json.dumps(fitted, indent=0) + "\n")
    arrays["priors"] = priors.costs(everything).astype(np.int16).data
    format.write(facts, arrays, format.PATH)


def _single_loss(cases: list[Case]) -> float:
    """The errors, and the logarithmic score of the confidence, which is worst if sure and wrong."""
    total = 0.0
    for case in cases:
        try:
            document = sd.read(case.data, content_type=case.content_type)
            right = document.text == case.data.decode(case.encoding)
            confidence = document.result.confidence
        except sd.BinaryDataError:
            right, confidence = False, 1
        surprise = -math.log(max(confidence, _HOPELESS) if right else max(1 - confidence, 1e-4))
        total += case.weight * ((not right) + surprise / 2)
    return total


def _stream_loss(suites: dict[str, list[streams.Stream]]) -> float:
    from stream_detect._probers.emission import scorer

    total = 0.0
    for name, suite in suites.items():
        scored = scorer().samples_scored
        errors = sum(len(streams.wrong_lines(stream)) ** _DAMPING for stream in suite)
        lines = sum(len(stream.lines) for stream in suite)
        total += _SUITES[name] * errors / lines
        if name == "one encoding":
            total += _SLOWNESS * (scorer().samples_scored - scored) / lines
    return total


def _loss(inputs: bytes, numbers: dict[str, float]) -> float:
    """Runs in a new process, since the engine reads its numbers as it is imported."""
    vars(parameters).update(numbers)
    cases, suites = pickle.loads(inputs)
    return _single_loss(cases) + _stream_loss(suites)


def _neighbours(name: str, value: float) -> Iterator[float]:
    for changed in value * _FACTOR, value / _FACTOR:
        yield round(changed) if name.endswith("_BYTES") else float(f"{changed:.2g}")


def fit_numbers(cases: list[Case], names: list[str]) -> None:
    """Coordinate descent: one number at a time."""
    files = [file for file in real_files.read() if not file.is_held_out]
    # Debian is rich in key maps and code charts, which no log mixes with other text.
    prose = [file for file in files if not development.is_table(file)]
    suites, with_tables = (
        streams.assemble((file.data, file.encoding) for file in some) for some in (prose, files)
    )
    suites["one encoding"] = with_tables["one encoding"]
    # Files are few, and all are kept. Of the rest, a sample makes each trial quick.
    real = [case for case in cases if case.part.startswith(_UNTHINNED)]
    made = [case for case in cases if not case.part.startswith(_UNTHINNED)][::_THINNING]
    cases = real + [case._replace(weight=case.weight * _THINNING) for case in made]
    inputs = pickle.dumps((cases, suites))
    numbers = {name: value for name, value in vars(parameters).items() if name.isupper()}
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        best = pool.submit(_loss, inputs, numbers).result()
        for name in names or list(numbers):
            tried = {numbers[name]}
            while values := [v for v in _neighbours(name, numbers[name]) if v not in tried]:
                tried.update(values)
                trials = [pool.submit(_loss, inputs, numbers | {name: v}) for v in values]
                loss, value = min(zip([trial.result() for trial in trials], values, strict=True))
                if loss > best * (1 - _WORTHWHILE):
                    break
                _write(name, value)
                if subprocess.run(_TESTS, capture_output=True).returncode:
                    print(f"{name} = {value:g} would give {loss:.5f}, but fails a test")
                    _write(name, numbers[name])
                    break
                best, numbers[name] = loss, value
            print(f"{name} = {numbers[name]:g}: {best:.5f}", flush=True)


def _write(name: str, value: float) -> None:
    source = Path(parameters.__file__)
    source.write_text(re.sub(f"(?m)^{name} = .*", f"{name} = {value:g}", source.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["priors", "numbers"])
    parser.add_argument("cases", type=Path, help="from training.development")
    parser.add_argument("names", nargs="*", help="the numbers to fit; all by default")
    args = parser.parse_args()
    if args.what == "priors":
        fit_priors(development.read(args.cases))
    else:
        fit_numbers(development.read(args.cases), args.names)


if __name__ == "__main__":
    main()
