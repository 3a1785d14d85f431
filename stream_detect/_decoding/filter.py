# cython: wraparound=False
"""The forward pass of a hidden Markov model over lines. It knows nothing of bytes.

A stream has a few writers, each of which keeps to one encoding. For each there is a *belief*: a
cost for every hypothesis. The next line comes from the same writer as the last, from another that
the stream has shown, or from a new one, and the stream learns how often each happens.

Costs are integers, so that every machine ranks them alike. Where two paths lead to one hypothesis,
the cheaper counts, which in the logarithm is close to their sum.
"""

from array import array
from math import exp, log
from typing import Any

import cython
from cython import Py_ssize_t as Index

from stream_detect._model import parameters
from stream_detect._model.format import UNIT
from stream_detect._probers.priors import RULED_OUT

_RULED_OUT = cython.declare(cython.int, RULED_OUT)
#: No cost in a belief is higher than this, unless its hypothesis is ruled out.
_FAR = cython.declare(cython.int, 2000)
#: The cost of being e times less likely.
_SCALE = cython.declare(cython.double, parameters.TEMPERATURE * UNIT)
_NEW_LANGUAGE = cython.declare(cython.int, round(parameters.NEW_LANGUAGE * UNIT))
_NEW_ENCODING = cython.declare(cython.int, round(parameters.NEW_ENCODING * UNIT))
_SECOND_ENCODING = cython.declare(cython.int, round(parameters.SECOND_ENCODING * UNIT))
_PARTNER_ENCODING = cython.declare(cython.int, round(parameters.PARTNER_ENCODING * UNIT))
#: In 256ths.
_RARITY_OF_NEW = cython.declare(cython.int, round(parameters.RARITY_OF_NEW * 256))
_ASSUMED_SWITCHES = cython.declare(cython.double, parameters.ASSUMED_SWITCHES)
_REPEAT_ALLOWANCE = cython.declare(cython.int, round(parameters.REPEAT_ALLOWANCE * UNIT))
#: An encoding further behind than this is no rival: it is 2,000 times less likely.
_RIVALRY = cython.declare(cython.int, round(log(2000) * _SCALE))
#: Noise that has once been this far behind is out for good, and it never leads by more than this.
_NOISE_REFUTED = cython.declare(cython.int, 20 * UNIT)
_NOISE_LEAD = cython.declare(cython.int, 7 * UNIT)
#: When so many lines have been counted, all counts are halved, so that recent lines count most.
_MEMORY = cython.declare(cython.double, 512)
#: The least rate of switches under `mixed=True`.
_MIXED_RATE = cython.declare(cython.double, 0.25)
_WEIGHTS = cython.declare(
    cython.double[::1], array("d", [exp(-lag / _SCALE) for lag in range(256)])
)


@cython.final
@cython.cclass
class Belief:
    """What is believed of one writer."""

    #: The likeliest hypothesis other than noise, and its encoding.
    leader = cython.declare(Index, visibility="readonly")
    encoding = cython.declare(Index, visibility="readonly")
    #: By encoding: how far its best hypothesis is behind the leader, up to 255.
    lags = cython.declare(bytearray, visibility="readonly")
    #: Its share of the recent lines, as a count.
    lines = cython.declare(cython.double, visibility="readonly")
    #: Set by the caller: the encodings that read all of this writer's lines as the leader does,
    #: and whether the text of those lines is sure.
    alike = cython.declare(frozenset, visibility="public")
    is_sure = cython.declare(cython.bint, visibility="public")

    #: By hypothesis: how far it is behind the leader.
    _costs: Any
    #: By encoding: whether its best path has a new writer take over after the doubt began.
    _is_reached_anew: bytearray
    _total_weight: cython.double
    #: How far noise is behind, over all the lines.
    _noise_lag: cython.int
    #: Whether a line has fitted the leader, unscored, since the last that was scored.
    _has_fitted: cython.bint

    def share(self, encodings: frozenset[int]) -> cython.double:
        """The probability that the writer uses one of these, given that it writes text."""
        weight: cython.double = 0
        encoding: Index
        for encoding in encodings:
            weight += _WEIGHTS[self.lags[encoding]]
        return weight / self._total_weight

    def chance_of_text(self) -> cython.double:
        """The probability that the writer's lines are in any encoding that the model knows."""
        return self._total_weight / (self._total_weight + exp(-self._noise_lag / _SCALE))

    @cython.cfunc
    def _count_against_noise(self, evidence: cython.longlong) -> cython.void:
        """Odd lines of a known encoding are far commoner than an encoding that we lack."""
        if self._noise_lag < _NOISE_REFUTED:
            self._noise_lag = max(-_NOISE_LEAD, min(self._noise_lag + evidence, _NOISE_REFUTED))

    def rivals(self) -> frozenset[int]:
        """The encodings that are still in the running, the leader's among them."""
        return frozenset([e for e in range(len(self.lags)) if self.lags[e] <= _RIVALRY])

    def best_of(self, hypotheses: range) -> int:
        return min(hypotheses, key=self._costs.__getitem__)


@cython.final
@cython.cclass
class Filter:
    beliefs = cython.declare(list, visibility="readonly")
    #: Whether the latest line was UTF-8, which leaves the beliefs as they are.
    was_utf8 = cython.declare(cython.bint, visibility="readonly")

    #: By hypothesis: its prior in a new writer, its encoding and its language. The last is noise.
    _traffic: Any
    _encoding_of: bytes
    _languages: list[str]
    #: By encoding: those that often stand beside it.
    _partners: list[frozenset[int]]
    _is_mixed: cython.bint
    #: That of the latest legacy line.
    _current: Belief | None
    _lines: cython.double
    _switches: cython.double
    _utf8_lines: cython.double

    def __init__(
        self,
        traffic: Any,
        encoding_of: bytes,
        languages: list[str],
        partners: list[frozenset[int]],
        is_mixed: cython.bint,
    ) -> None:
        self._traffic, self._encoding_of, self._languages = traffic, encoding_of, languages
        self._partners, self._is_mixed = partners, is_mixed
        self.beliefs, self._current, self.was_utf8 = [], None, False
        self._lines = self._switches = self._utf8_lines = 0

    @property
    def expects_one_writer(self) -> bool:
        return len(self.beliefs) == 1 and not self._is_mixed

    def predict(self, is_same_line: cython.bint = False) -> Any:
        """The prior cost of each hypothesis for the next line, or more of it. The least is 0."""
        if self._current is None:
            return self._traffic
        belief: Belief
        for belief in self.beliefs:
            self._drift(belief, is_same_line)
        if len(self.beliefs) == 1:
            return self._current._costs
        prior_array = self._current._costs[:]
        prior: cython.short[::1] = prior_array
        hypothesis: Index
        for belief in self.beliefs:
            costs: cython.short[::1] = belief._costs
            switch: cython.short = self._switch_cost(belief)
            for hypothesis in range(len(prior)):
                prior[hypothesis] = min(prior[hypothesis], costs[hypothesis] + switch)
        return prior_array

    def update(self, leader: Index, costs: cython.int[::1], novelty: cython.double) -> Belief:
        """Take in a line's costs, and return the belief about its writer, which may be new.

        `leader` is likeliest with the prior from `predict`. `novelty` is the share of the line's
        evidence that the stream has not had before.
        """
        belief: Belief | None = self._current
        least: cython.int = _RULED_OUT
        other: Belief
        for other in self.beliefs:
            cost: cython.int = other._costs[leader] + self._switch_cost(other)
            if cost < least:
                belief, least = other, cost
        is_new: cython.bint = belief is None or belief._is_reached_anew[self._encoding_of[leader]]
        # A sure writer takes even a strange line, since the next may show it to be merely odd.
        if belief is None or (is_new and novelty > 0 and not belief.is_sure):
            belief, novelty = self._new_belief(self._traffic[:]), 1
        elif belief.is_sure:
            belief._is_reached_anew = bytearray(len(self._partners))
        self._add(belief, costs, novelty)
        self._count(belief, 1)
        return belief

    def count_fitting(self, belief: Belief, lines: Index, evidence: Index) -> None:
        """So many lines fitted the leader unscored. Each unit of evidence is a nat over noise."""
        belief._has_fitted = True
        belief._count_against_noise(evidence * UNIT)
        self._count(belief, lines)

    def count_utf8(self, lines: Index) -> None:
        self.was_utf8 = True
        for _ in range(lines):
            self._utf8_lines = min(self._utf8_lines + 1, _MEMORY)

    def utf8_cost(self) -> cython.int:
        """The prior cost of UTF-8 for the next line, against legacy text. It may be negative."""
        utf8_lines: cython.double = self._utf8_lines + parameters.ASSUMED_UTF8_LINES
        chance: cython.double = (utf8_lines / (utf8_lines + self._lines + 1) + self.was_utf8) / 2
        return _cost(chance / (1 - chance))

    def branch(self, belief: Belief, former_leader: Index) -> Belief:
        """A belief has gone over to a new writer's encoding. Return one for the former writer."""
        costs = array("h", [max(cost, _FAR) for cost in self._traffic])
        costs[former_leader] = 0
        former: Belief = self._new_belief(costs)
        self._rank(former, costs)
        former.lines, belief.lines = max(belief.lines - 1, 1), 1
        former._noise_lag = _NOISE_REFUTED
        self._switches += 1
        return former

    def doubt_all_but(self, belief: Belief, encodings: frozenset[int], cost: cython.int) -> None:
        costs = [0 if encoding in encodings else cost for encoding in self._encoding_of]
        self._add(belief, array("i", costs), 1)

    def forget(self, belief: Belief) -> None:
        self.beliefs.remove(belief)
        if belief is self._current:
            self._current = self.beliefs[0]

    def change_traffic(self, traffic: Any) -> None:
        """The priors have changed, as they do at a document's declaration."""
        belief: Belief
        for belief in self.beliefs:
            changes = array("i", [new - old for new, old in zip(traffic, self._traffic)])  # noqa: B905
            self._add(belief, changes, 1)
        self._traffic = traffic

    @cython.cfunc
    def _new_belief(self, costs: Any) -> Belief:
        belief: Belief = Belief()
        belief._costs, belief.alike, belief.is_sure = costs, frozenset(), False
        belief.leader, belief.lines, belief._has_fitted = 0, 0, False
        belief._is_reached_anew = bytearray(len(self._partners))
        belief._noise_lag = min(costs[len(self._encoding_of) - 1], _NOISE_REFUTED - 1)
        self.beliefs.append(belief)
        return belief

    @cython.cfunc
    def _count(self, belief: Belief, lines: Index) -> cython.void:
        self._switches += self._current is not None and belief is not self._current
        self._current, self.was_utf8 = belief, False
        other: Belief
        for _ in range(lines):
            self._lines += 1
            belief.lines += 1
            if self._lines >= _MEMORY:
                self._lines /= 2
                self._switches /= 2
                self._utf8_lines /= 2
                for other in self.beliefs:
                    other.lines /= 2

    @cython.cfunc
    def _switch_rate(self) -> cython.double:
        rate: cython.double = (self._switches + _ASSUMED_SWITCHES) / (self._lines + 1)
        return max(rate, _MIXED_RATE) if self._is_mixed else rate

    @cython.cfunc
    def _switch_cost(self, belief: Belief) -> cython.int:
        """Of going to a writer, against staying with the current one."""
        if self._current is None or belief is self._current:
            return 0
        rate: cython.double = self._switch_rate()
        share: cython.double = belief.lines / max(self._lines - self._current.lines, belief.lines)
        return max(0, min(_cost(rate * share / max(1 - rate, rate)), _FAR))

    @cython.cfunc
    def _drift(self, belief: Belief, is_same_line: cython.bint) -> cython.void:
        """Allow for the ways into a hypothesis other than having been in it.

        A writer may change its language. It may prove to use an encoding that has read all its
        lines alike, which is no more than that. Or a new writer may take over, between lines.
        """
        costs: cython.short[::1] = belief._costs
        traffic: cython.const[cython.short][::1] = self._traffic
        encoding_of: bytes = self._encoding_of
        switch: cython.int = _FAR if is_same_line else _cost(self._switch_rate())
        # A line that contradicts doubtful ones far more often shows what they were.
        surcharge: cython.int = _SECOND_ENCODING * (self.expects_one_writer and not belief.is_sure)
        partners: frozenset[int] = self._partners[belief.encoding]
        language: str = self._languages[belief.leader]
        is_anew: bytearray = belief._is_reached_anew
        start: Index = 1
        hypothesis: Index
        while start < len(costs) - 1:
            encoding: Index = encoding_of[start]
            end: Index = start
            commonest: cython.int = _RULED_OUT
            while encoding_of[end] == encoding:
                commonest = min(commonest, traffic[end])
                end += 1
            lag: cython.int = belief.lags[encoding]
            # Lines that fit are evidence too. Without this, rare odd lines would add up.
            is_refuted: cython.bint = belief._has_fitted and lag > _RIVALRY
            # These two are added to a hypothesis's prior.
            is_alike: cython.bint = encoding in belief.alike
            same_writer: cython.int = _NEW_LANGUAGE if is_alike else _FAR
            if lag < 255 and not is_refuted:
                same_writer = min(same_writer, lag + _NEW_LANGUAGE - commonest)
            is_partner: cython.bint = encoding in partners
            least_staying: cython.int = _FAR
            least_starting: cython.int = _FAR
            for hypothesis in range(start, end if commonest < _RULED_OUT else start):
                prior: cython.int = traffic[hypothesis]
                staying: cython.int = _FAR if is_refuted else costs[hypothesis]
                staying = min(staying, same_writer + prior)
                starting: cython.int = _NEW_ENCODING + surcharge + prior
                starting += prior * _RARITY_OF_NEW >> 8
                if is_partner and self._languages[hypothesis] == language and prior < _RULED_OUT:
                    starting = min(starting, _PARTNER_ENCODING)
                if not (self._languages[hypothesis] or self._is_mixed):
                    # A table or a drawing is too little to show a new writer.
                    starting = _FAR
                starting += switch
                costs[hypothesis] = min(staying, starting)
                least_staying = min(least_staying, staying)
                least_starting = min(least_starting, starting)
            is_taken_over: cython.bint = is_anew[encoding] or least_starting <= least_staying
            is_anew[encoding] = is_taken_over and not is_alike
            start = end
        costs[len(costs) - 1] = traffic[len(costs) - 1]

    @cython.cfunc
    def _add(self, belief: Belief, line: cython.int[::1], novelty: cython.double) -> cython.void:
        """Bayes' rule, in costs. What repeats earlier evidence counts only if it is glaring."""
        costs: cython.short[::1] = belief._costs
        noise: Index = len(costs) - 1
        base: cython.int = line[belief.leader]
        allowance: cython.int = _REPEAT_ALLOWANCE
        repeated: cython.int = cython.cast(cython.int, 256 * (1 - novelty))
        ruled_out: cython.int = _RULED_OUT
        far: cython.int = _FAR
        least: cython.int = 1 << 30
        hypothesis: Index
        for hypothesis in range(1, noise):
            lag: cython.int = _discounted(line[hypothesis] - base, allowance, repeated)
            least = min(least, costs[hypothesis] + lag if costs[hypothesis] < ruled_out else least)
        for hypothesis in range(1, noise):
            lag = _discounted(line[hypothesis] - base, allowance, repeated)
            total: cython.int = min(costs[hypothesis] + lag - least, far)
            costs[hypothesis] = total if costs[hypothesis] < ruled_out else ruled_out
        belief._count_against_noise(_discounted(line[noise] - base, allowance, repeated) - least)
        belief._has_fitted = False
        self._rank(belief, costs)

    @cython.cfunc
    def _rank(self, belief: Belief, costs: cython.short[::1]) -> cython.void:
        encoding_of: bytes = self._encoding_of
        lags = bytearray([255]) * encoding_of[len(costs) - 1]
        hypothesis: Index
        for hypothesis in range(len(costs) - 2, 0, -1):
            cost: cython.int = costs[hypothesis]
            if cost < 255 and cost <= lags[encoding_of[hypothesis]]:
                lags[encoding_of[hypothesis]] = cost
                if not cost:
                    belief.leader = hypothesis
        belief.encoding, belief.lags, belief._total_weight = encoding_of[belief.leader], lags, 0
        lag: cython.uchar
        for lag in lags:
            belief._total_weight += _WEIGHTS[lag]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _discounted(lag: cython.int, allowance: cython.int, repeated: cython.int) -> cython.int:
    """`repeated` is a share, in 256ths."""
    return lag - (max(-allowance, min(lag, allowance)) * repeated >> 8)


@cython.cfunc
def _cost(probability: cython.double) -> cython.int:
    return round(-_SCALE * log(probability))
