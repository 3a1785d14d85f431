"""Prints the tables of detection.md: one line, from its bytes to a confidence.

python docs/worked_example.py [TEXT ENCODING]
"""

import sys
from itertools import pairwise

import stream_detect as sd
from stream_detect._decoding.filter import Filter
from stream_detect._model import load, parameters
from stream_detect._model.encoding_set import EncodingSet
from stream_detect._model.format import UNIT
from stream_detect._probers.coding_scheme import scheme_of
from stream_detect._probers.distribution import distribution
from stream_detect._probers.emission import scorer
from stream_detect._probers.priors import priors_for
from stream_detect._probers.sequences import sequence_model
from stream_detect._settings import NO_HINTS

SINGLE_BYTE = "cp866", "cp1251", "koi8-r", "cp1252"
MULTI_BYTE = "cp932", "gb18030", "cp949", "euc_jp"

text, encoding = sys.argv[1:] or ("Файл не найден", "cp866")
line = text.encode(encoding) + b"\r\n"

model, emission = load(), scorer()
traffic = priors_for(NO_HINTS, False).costs
priors = traffic.values
stream = Filter(traffic, model.encoding_of, model.language_of, model.partners, False)
leader = emission.score(line, 0, len(line), stream.predict(), True)
sample, costs = emission.sample.words, list(emission.costs)
emission.allow_for_alphabets(leader)
belief = stream.update(leader, emission.costs, 1)
names = dict.fromkeys([model.names[belief.encoding], *SINGLE_BYTE, *MULTI_BYTE])
# Each encoding is shown by its best hypothesis.
shown = {
    name: min(model.hypotheses(model.numbers[name]), key=lambda h: priors[h] + costs[h])
    for name in names
}


def nats(cost):
    return f"{cost / UNIT:.1f}"


def label(hypothesis):
    return f"{model.names[model.encoding_of[hypothesis]]}, {model.languages[hypothesis] or 'none'}"


def share(encoding):
    alone = EncodingSet()
    alone.add(encoding)
    return belief.share(alone)


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def sequence_rows():
    for name in SINGLE_BYTE:
        pairs = [sequence_model().pair_cost(shown[name], *pair) for pair in pairwise(sample)]
        reading = sample.decode(name, "replace").strip(" ").replace("\xad", "-")
        yield label(shown[name]), f"`{reading}`", *map(nats, pairs[:5]), nats(sum(pairs))


def character_rows():
    for name in MULTI_BYTE:
        scheme, language = scheme_of(model.numbers[name]), model.languages[shown[name]]
        characters = scheme.characters(sample, len(sample))
        reading = "".join(char if char.isprintable() else "□" for char in characters).strip()
        cost = distribution(language).cost(characters)
        yield label(shown[name]), f"`{scheme.run(sample).name}`", f"`{reading}`", nats(cost)


def filter_rows():
    totals = {hypothesis: priors[hypothesis] + costs[hypothesis] for hypothesis in shown.values()}
    for hypothesis in sorted(totals, key=totals.get):
        total, lag = totals[hypothesis], totals[hypothesis] - totals[leader]
        figures = priors[hypothesis], costs[hypothesis], total, lag, next_priors[hypothesis]
        yield label(hypothesis), *map(nats, figures)


print(f"The line: {line.hex(' ').upper()}\nIts sample: {sample.hex(' ').upper()}")
print(f"{model.noise} hypotheses; a temperature of {parameters.TEMPERATURE}")
first_pairs = [bytes(pair).hex(" ").upper() for pair in pairwise(sample[:6])]
print_table(["Hypothesis", "Reading", *first_pairs, "All pairs"], sequence_rows())
print_table(["Hypothesis", "Machine", "Reading", "Characters"], character_rows())
next_priors = stream.predict().values
print_table(["Hypothesis", "Prior", "Line", "Total", "Lag", "Next prior"], filter_rows())

leading = sorted(range(1, len(model.names)), key=belief.lags.__getitem__)[:4]
print_table(
    ["Encoding", "Reading", "Lag", "Probability"],
    [
        (
            model.names[number],
            f"`{line.decode(model.names[number], 'replace').strip()}`",
            nats(belief.lags[number]),
            f"{share(number):.5f}",
        )
        for number in leading
    ],
)
print(f"\nThe chance of text: {belief.chance_of_text():.5f}\n{sd.detect(line)}")
