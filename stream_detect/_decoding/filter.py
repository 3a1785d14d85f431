"""The forward pass of a hidden Markov model over lines. It knows nothing of bytes.

A stream has a few writers, each of which keeps to one encoding. For each there is a *belief*: a
cost for every hypothesis. These are the ways from one line's hypothesis to the next's:

    The next line is from        The way costs
    ---------------------------  -----------------------------------------------------------------
    the same writer, as before   nothing
    it, in another language      NEW_LANGUAGE, and that language's prior within the encoding
    it, in an encoding that has  NEW_LANGUAGE, and the hypothesis's prior
      read all its lines alike
    another writer, once shown   a switch, and that writer's share of the other lines
    a new writer                 a switch, NEW_ENCODING, and the prior with RARITY_OF_NEW on top;
                                 and SECOND_ENCODING, if the only writer so far is in doubt
    a new one, in Windows' page  a switch, and PARTNER_ENCODING
      for the same language

A switch costs less the more often the stream has switched.

Costs are integers, so that every machine ranks them alike. Where two paths lead to one hypothesis,
the cheaper counts, which in the logarithm is close to their sum.
"""

from array import array
from math import exp, log, log2

from stream_detect._model import parameters
from stream_detect._model.encoding_set import EncodingSet
from stream_detect._model.format import UNIT
from stream_detect._probers.priors import RULED_OUT, Costs

#: No cost in a belief is higher than this, unless its hypothesis is ruled out.
_FAR = 2000
#: The cost of being e times less likely.
_SCALE = parameters.TEMPERATURE * UNIT
#: The cost of being half as likely. `log2` is quicker to call than `log`.
_BIT = log(2) * _SCALE
_NEW_LANGUAGE = round(parameters.NEW_LANGUAGE * UNIT)
_NEW_ENCODING = round(parameters.NEW_ENCODING * UNIT)
_SECOND_ENCODING = round(parameters.SECOND_ENCODING * UNIT)
_PARTNER_ENCODING = round(parameters.PARTNER_ENCODING * UNIT)
#: In 256ths.
_RARITY_OF_NEW = round(parameters.RARITY_OF_NEW * 256)
_ASSUMED_SWITCHES = parameters.ASSUMED_SWITCHES
_ASSUMED_UTF8_LINES = parameters.ASSUMED_UTF8_LINES
_REPEAT_ALLOWANCE = round(parameters.REPEAT_ALLOWANCE * UNIT)
#: An encoding further behind than this is no rival: it is 2,000 times less likely.
_RIVALRY = round(log(2000) * _SCALE)
#: Noise that has once been this far behind is out for good, and it never leads by more than this.
_NOISE_REFUTED, _NOISE_LEAD = 20 * UNIT, 7 * UNIT
#: When so many lines have been counted, all counts are halved, so that recent lines count most.
_MEMORY = 512
#: The least rate of switches under `mixed=True`.
_MIXED_RATE = 0.25
_WEIGHTS = array("d", [exp(-lag / _SCALE) for lag in range(256)])


class Belief:
    """What is believed of one writer."""

    def __init__(self, costs: Costs, encodings: int) -> None:
        #: By hypothesis: how far it is behind the leader.
        self._costs = costs
        #: The likeliest hypothesis other than noise, and its encoding.
        self.leader = self.encoding = 0
        #: By encoding: how far its best hypothesis is behind the leader, up to 255.
        self.lags = bytearray(encodings)
        self._total_weight = 0.0
        #: Its share of the recent lines, as a count.
        self.lines = 0.0
        #: The encodings that read all of this writer's lines alike, and whether that text is sure.
        self.alike, self.is_sure = EncodingSet(), False
        #: By encoding: whether its best path has a new writer take over after the doubt began.
        self._is_reached_anew = bytearray(encodings)
        #: How far noise is behind, over all the lines.
        self._noise_lag = min(self._costs.values[len(self._costs.values) - 1], _NOISE_REFUTED - 1)
        #: Whether a line has fitted the leader, unscored, since the last that was scored.
        self._has_fitted = False

    def share(self, encodings: EncodingSet) -> float:
        """The probability that the writer uses one of these, given that it writes text."""
        weight, lags = 0.0, self.lags
        for encoding in range(len(self.lags)):
            if lags[encoding] < 255 and encodings.has(encoding):
                weight += _WEIGHTS[lags[encoding]]
        return weight / self._total_weight

    def note_decision(self, alike: EncodingSet, is_sure: bool) -> None:
        """All that the filter hears back, since the ways to the next line start from there."""
        self.alike, self.is_sure = alike, is_sure

    def may_be_noise(self) -> bool:
        return self._noise_lag < _NOISE_REFUTED

    def chance_of_text(self) -> float:
        """The probability that the writer's lines are in any encoding that the model knows."""
        lag = self._noise_lag
        noise = _WEIGHTS[lag] if lag >= 0 else 1 / _WEIGHTS[-lag]
        return self._total_weight / (self._total_weight + noise)

    def rivals(self) -> EncodingSet:
        """The encodings that are still in the running, the leader's among them."""
        rivals = EncodingSet()
        for encoding in range(len(self.lags)):
            if self.lags[encoding] <= _RIVALRY:
                rivals.add(encoding)
        return rivals

    def best_of(self, hypotheses: range) -> int:
        return self._costs.cheapest(hypotheses)

    def _count_against_noise(self, evidence: int) -> None:
        """Odd lines of a known encoding are far commoner than an encoding that we lack."""
        if self.may_be_noise():
            self._noise_lag = max(-_NOISE_LEAD, min(self._noise_lag + evidence, _NOISE_REFUTED))


class Filter:
    def __init__(
        self,
        traffic: Costs,
        encoding_of: bytes,
        language_of: bytes,
        partners: list[EncodingSet],
        is_mixed: bool,
    ) -> None:
        #: By hypothesis: its prior in a new writer, its encoding, and its language or else 0.
        #: The last is noise.
        self._traffic, self._encoding_of, self._language_of = traffic, encoding_of, language_of
        #: By encoding: those that often stand beside it.
        self._partners = partners
        self._is_mixed = is_mixed
        self.beliefs: list[Belief] = []
        #: That of the latest legacy line.
        self._current: Belief | None = None
        #: Whether the latest line was UTF-8, which leaves the beliefs as they are.
        self.was_utf8 = False
        self._lines = self._switches = self._utf8_lines = 0.0

    def expects_one_writer(self) -> bool:
        return len(self.beliefs) == 1 and not self._is_mixed

    def predict(self, is_same_line: bool = False) -> Costs:
        """The prior cost of each hypothesis for the next line, or more of it. The least is 0."""
        if self._current is None:
            return self._traffic
        for belief in self.beliefs:
            self._drift(belief, is_same_line)
        if len(self.beliefs) == 1:
            return self._current._costs
        predicted = self._current._costs.copy()
        prior = predicted.values
        for belief in self.beliefs:
            costs, switch = belief._costs.values, self._switch_cost(belief)
            for hypothesis in range(len(prior)):
                prior[hypothesis] = min(prior[hypothesis], costs[hypothesis] + switch)
        return predicted

    def prior_of(self, hypothesis: int) -> int:
        """One hypothesis's cost for the next line, by the ways that `predict` last allowed for."""
        prior = self._traffic.values[hypothesis] if self._current is None else RULED_OUT
        for belief in self.beliefs:
            prior = min(prior, belief._costs.values[hypothesis] + self._switch_cost(belief))
        return prior

    def update(self, leader: int, costs: "array[int]", novelty: float) -> Belief:
        """Take in a line's costs, and return the belief about its writer, which may be new.

        `leader` is likeliest with the prior from `predict`. `novelty` is the share of the line's
        evidence that the stream has not had before.
        """
        belief, least = self._current, RULED_OUT
        for other in self.beliefs:
            cost = other._costs.values[leader] + self._switch_cost(other)
            if cost < least:
                belief, least = other, cost
        is_new = belief is None or belief._is_reached_anew[self._encoding_of[leader]] != 0
        # A sure writer takes even a strange line, since the next may show it to be merely odd.
        if belief is None or (is_new and novelty > 0 and not belief.is_sure):
            belief, novelty = self._new_belief(self._traffic.copy()), 1
        elif belief.is_sure:
            belief._is_reached_anew = bytearray(len(self._partners))
        self._add(belief, costs, novelty)
        self._count(belief, 1)
        return belief

    def count_fitting(self, belief: Belief, lines: int, evidence: int) -> None:
        """So many lines fitted the leader unscored. Each unit of evidence is a nat over noise."""
        belief._has_fitted = True
        belief._count_against_noise(evidence * UNIT)
        self._count(belief, lines)

    def count_utf8(self, lines: int) -> None:
        self.was_utf8 = True
        for _ in range(lines):
            self._utf8_lines = min(self._utf8_lines + 1, _MEMORY)

    def utf8_cost(self) -> int:
        """The prior cost of UTF-8 for the next line, against legacy text. It may be negative."""
        utf8_lines = self._utf8_lines + _ASSUMED_UTF8_LINES
        chance = (utf8_lines / (utf8_lines + self._lines + 1) + self.was_utf8) / 2
        return _cost(chance / (1 - chance))

    def _switch_cost(self, belief: Belief) -> int:
        """Of going to a writer, against staying with the current one."""
        if self._current is None or belief is self._current:
            return 0
        rate = self._switch_rate()
        share = belief.lines / max(self._lines - self._current.lines, belief.lines)
        return max(0, min(_cost(rate * share / max(1 - rate, rate)), _FAR))

    def branch(self, belief: Belief, former_leader: int) -> Belief:
        """A belief has gone over to a new writer's encoding. Return one for the former writer."""
        former = self._new_belief(self._traffic.copy())
        costs = former._costs.values
        for hypothesis in range(len(costs)):
            costs[hypothesis] = max(costs[hypothesis], _FAR) * (hypothesis != former_leader)
        self._rank(former)
        former.lines, belief.lines = max(belief.lines - 1, 1), 1
        former._noise_lag = _NOISE_REFUTED
        self._switches += 1
        return former

    def doubt_all_but(self, belief: Belief, encodings: EncodingSet, cost: int) -> None:
        """Add a cost to the other encodings. It says nothing of noise."""
        costs = [0 if encodings.has(encoding) else cost for encoding in self._encoding_of]
        costs[len(costs) - 1] = 0
        self._add(belief, array("i", costs), 1)

    def forget(self, belief: Belief) -> None:
        self.beliefs.remove(belief)
        if belief is self._current:
            self._current = self.beliefs[0]

    def change_traffic(self, traffic: Costs) -> None:
        """The priors have changed, as they do at a document's declaration."""
        new, old = traffic.values, self._traffic.values
        for belief in self.beliefs:
            self._add(belief, array("i", [new[h] - old[h] for h in range(len(new))]), 1)
        self._traffic = traffic

    def _new_belief(self, costs: Costs) -> Belief:
        belief = Belief(costs, len(self._partners))
        self.beliefs.append(belief)
        return belief

    def _count(self, belief: Belief, lines: int) -> None:
        self._switches += self._current is not None and belief is not self._current
        self._current, self.was_utf8 = belief, False
        for _ in range(lines):
            self._lines += 1
            belief.lines += 1
            if self._lines >= _MEMORY:
                self._lines /= 2
                self._switches /= 2
                self._utf8_lines /= 2
                for other in self.beliefs:
                    other.lines /= 2

    def _switch_rate(self) -> float:
        rate = (self._switches + _ASSUMED_SWITCHES) / (self._lines + 1)
        return max(rate, _MIXED_RATE) if self._is_mixed else rate

    def _drift(self, belief: Belief, is_same_line: bool) -> None:
        """Give each hypothesis the cost of the cheapest way into it from this belief."""
        costs, traffic = belief._costs.values, self._traffic.values
        encoding_of, language_of = self._encoding_of, self._language_of
        # A new writer starts with a line.
        switch = _FAR if is_same_line else _cost(self._switch_rate())
        # A line that contradicts doubtful ones far more often shows what they were.
        new_encoding = _NEW_ENCODING
        new_encoding += _SECOND_ENCODING * (self.expects_one_writer() and not belief.is_sure)
        partners, own_language = self._partners[belief.encoding], language_of[belief.leader]
        is_anew, noise, start = belief._is_reached_anew, len(costs) - 1, 1
        while start < noise:
            encoding, end, commonest = encoding_of[start], start, RULED_OUT
            while encoding_of[end] == encoding:
                commonest = min(commonest, traffic[end])
                end += 1
            lag, is_alike = belief.lags[encoding], belief.alike.has(encoding)
            # Lines that fit are evidence too. Without this, rare odd lines would add up.
            is_refuted = belief._has_fitted and lag > _RIVALRY
            # This is added to a hypothesis's prior.
            same_writer = _NEW_LANGUAGE if is_alike else _FAR
            if lag < 255 and not is_refuted:
                same_writer = min(same_writer, lag + _NEW_LANGUAGE - commonest)
            is_partner = partners.has(encoding)
            least_staying = least_starting = _FAR
            for hypothesis in range(start, end if commonest < RULED_OUT else start):
                prior, language = traffic[hypothesis], language_of[hypothesis]
                staying = min(_FAR if is_refuted else costs[hypothesis], same_writer + prior)
                starting = new_encoding + prior + (prior * _RARITY_OF_NEW >> 8)
                if is_partner and language == own_language:
                    starting = min(starting, _PARTNER_ENCODING)
                if not (language or self._is_mixed):
                    # A table or a drawing is too little to show a new writer.
                    starting = _FAR
                costs[hypothesis] = min(staying, starting + switch)
                least_staying = min(least_staying, staying)
                least_starting = min(least_starting, starting + switch)
            is_taken_over = is_anew[encoding] != 0 or least_starting <= least_staying
            is_anew[encoding] = is_taken_over and not is_alike
            start = end
        costs[noise] = traffic[noise]

    def _add(self, belief: Belief, line: "array[int]", novelty: float) -> None:
        """Bayes' rule, in costs. What repeats earlier evidence counts only if it is glaring."""
        costs = belief._costs.values
        noise, base = len(costs) - 1, line[belief.leader]
        # The lag is behind the leading encoding, whichever of its hypotheses suits the line.
        for hypothesis in range(1, noise if novelty < 1 else 1):
            if self._encoding_of[hypothesis] == belief.encoding:
                base = min(base, line[hypothesis])
        allowance, repeated = _REPEAT_ALLOWANCE, int(256 * (1 - novelty))
        ruled_out, far, least = RULED_OUT, _FAR, 1 << 30
        for hypothesis in range(1, noise):
            lag = _discounted(line[hypothesis] - base, allowance, repeated)
            total = costs[hypothesis] + lag if costs[hypothesis] < ruled_out else 1 << 30
            least = min(least, total)
        for hypothesis in range(1, noise):
            lag = _discounted(line[hypothesis] - base, allowance, repeated)
            total = min(costs[hypothesis] + lag - least, far)
            costs[hypothesis] = total if costs[hypothesis] < ruled_out else ruled_out
        belief._count_against_noise(_discounted(line[noise] - base, allowance, repeated) - least)
        belief._has_fitted = False
        self._rank(belief)

    def _rank(self, belief: Belief) -> None:
        costs, lags, encoding_of = belief._costs.values, belief.lags, self._encoding_of
        leader = belief.leader
        for encoding in range(len(belief.lags)):
            lags[encoding] = 255
        for hypothesis in range(len(costs) - 2, 0, -1):
            if (cost := costs[hypothesis]) < 255:
                encoding = encoding_of[hypothesis]
                lags[encoding], leader = min(lags[encoding], cost), leader if cost else hypothesis
        belief.leader = leader
        total_weight = 0.0
        for encoding in range(len(belief.lags)):
            total_weight += _WEIGHTS[lags[encoding]]
        belief.encoding, belief._total_weight = encoding_of[belief.leader], total_weight


def _discounted(lag: int, allowance: int, repeated: int) -> int:
    """`repeated` is a share, in 256ths."""
    return lag - (max(-allowance, min(lag, allowance)) * repeated >> 8) if repeated else lag


def _cost(probability: float) -> int:
    bits = log2(probability)
    cost = -_BIT * bits
    return int(cost + 0.5) if cost > 0 else -int(0.5 - cost)
