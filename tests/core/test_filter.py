"""The filter alone, on made-up costs: three encodings, of which the first has two languages."""

from array import array

import pytest

from stream_detect._decoding.filter import Filter
from stream_detect._model.encoding_set import EncodingSet
from stream_detect._probers.priors import RULED_OUT, Costs

#: The hypotheses, between UTF-8 and noise, and the encoding of each.
A, A_OTHER_LANGUAGE, B, C = LEGACY = range(1, 5)
ENCODING_OF = bytes([0, 1, 1, 2, 3, 4])
LANGUAGE_OF = bytes([0, 1, 2, 1, 1, 0])
CLEAR = 1000


def set_of(numbers):
    encodings = EncodingSet()
    for number in numbers:
        encodings.add(number)
    return encodings


def new_filter(is_mixed=False, ruled_out=None):
    traffic = array("h", [RULED_OUT if h == ruled_out else 0 for h in range(len(ENCODING_OF))])
    return Filter(Costs(traffic), ENCODING_OF, LANGUAGE_OF, [EncodingSet()] * 4, is_mixed)


def observe(filter_, favourite, lead=CLEAR, novelty=1.0):
    """Take in a line that costs all other hypotheses `lead` more."""
    costs = array("i", [lead * (h != favourite) for h in range(len(ENCODING_OF))])
    prior = filter_.predict().values
    return filter_.update(min(LEGACY, key=lambda h: prior[h] + costs[h]), costs, novelty)


def shown(hypotheses, **options):
    """A filter that has had a clear line in each of these, in turn."""
    filter_ = new_filter(**options)
    for hypothesis in hypotheses:
        assert observe(filter_, hypothesis).leader == hypothesis
    return filter_


def test_weak_evidence_adds_up():
    filter_ = new_filter()
    shares = [observe(filter_, B, 2).share(set_of([ENCODING_OF[B]])) for _ in range(4)]
    assert 1 / 3 < shares[0] < shares[1] < shares[2] < shares[3] < 1
    assert filter_.beliefs[0].share(set_of(ENCODING_OF[:-1])) == pytest.approx(1)


def test_a_stream_stays_with_its_writer_through_a_line_that_leans_away():
    filter_ = shown([A] * 20)
    assert observe(filter_, B, 2).leader == A
    assert observe(new_filter(), B, 2).leader == B
    assert len(filter_.beliefs) == 1


def test_a_change_of_language_is_no_new_writer():
    filter_ = shown([A] * 20 + [A_OTHER_LANGUAGE])
    assert [belief.encoding for belief in filter_.beliefs] == [ENCODING_OF[A]]


def test_a_clear_line_starts_a_new_writer_and_leaves_the_old_one():
    assert [belief.leader for belief in shown([A] * 20 + [B]).beliefs] == [A, B]


def test_a_sure_writer_takes_a_strange_line_until_it_is_told_to_branch():
    filter_ = shown([A] * 20)
    [belief] = filter_.beliefs
    belief.note_decision(belief.alike, True)
    assert observe(filter_, B) is belief
    former = filter_.branch(belief, A)
    assert [(one.leader, one.lines) for one in filter_.beliefs] == [(B, 1), (A, 20)]
    assert observe(filter_, A) is former


def test_returning_to_a_shown_writer_is_cheaper_than_a_new_one():
    filter_ = shown([A] * 10 + [B] * 10)
    first, _ = filter_.beliefs
    prior = filter_.predict().values
    assert 0 == prior[B] < prior[A] < prior[C]
    assert observe(filter_, A) is first
    assert len(filter_.beliefs) == 2


def test_the_busier_of_two_other_writers_is_likelier():
    filter_ = shown([A] * 30 + [B] * 2 + [C] * 5)
    assert filter_.predict().values[A] < filter_.predict().values[B]


def test_a_forgotten_writer_comes_back_as_a_new_one():
    filter_ = shown([A] * 10 + [B] * 10)
    first = filter_.beliefs[0]
    filter_.forget(first)
    assert filter_.predict().values[A] == filter_.predict().values[C]
    assert observe(filter_, A) is not first


def test_a_repeat_is_no_new_evidence():
    filter_ = new_filter()
    lags = bytes(observe(filter_, B, 2).lags)
    for _ in range(5):
        belief = observe(filter_, B, 2, novelty=0)
    assert belief.lags == lags
    assert observe(filter_, B, 2).lags[ENCODING_OF[A]] > lags[ENCODING_OF[A]]


def test_a_glaring_repeat_still_counts():
    filter_ = shown([A] * 20)
    filter_.beliefs[0].note_decision(filter_.beliefs[0].alike, True)
    assert observe(filter_, B, novelty=0).leader == B


def test_the_rate_of_switches_is_learnt():
    rare, some, often = (shown(([A] * run + [B] * run) * (40 // run)) for run in (40, 10, 1))
    assert rare.predict().values[A] > some.predict().values[A] > often.predict().values[A]


def test_old_switches_fade():
    recent, old = shown([A, B] * 50), shown([A, B] * 50)
    old.count_fitting(old.beliefs[1], 5000, 0)
    assert old.predict().values[A] > recent.predict().values[A]


def test_mixed_expects_switches_before_it_has_seen_many():
    lines = [A] * 40 + [B] * 40
    assert shown(lines, is_mixed=True).predict().values[A] < shown(lines).predict().values[A]


def test_no_evidence_brings_back_what_is_ruled_out():
    filter_ = shown([A], ruled_out=C)
    assert C not in [observe(filter_, C).leader for _ in range(50)]


def test_lines_of_utf8_make_it_likelier_and_leave_the_beliefs():
    filter_ = shown([A] * 20)
    before = filter_.utf8_cost()
    filter_.count_utf8(20)
    just_after = filter_.utf8_cost()
    assert observe(filter_, B, 2).leader == A
    assert just_after < filter_.utf8_cost() < before
