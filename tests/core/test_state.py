"""Streams share only the model, and each keeps little."""

import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from logs import LEGACY, messy_log, phrase
from samples import cut, legacy_cases

import stream_detect as sd
from stream_detect._probers import sequences


def outcome(data):
    decoder = sd.Decoder(mixed=True)
    try:
        text = "".join(map(decoder.feed, cut(data, 100))) + decoder.close()
    except sd.BinaryDataError:
        return None
    return text, decoder.result, decoder.encodings, sd.detect(data)


def test_many_threads_get_the_answers_of_one():
    streams = [(text + "\n").encode(name) * 2 for name, _, text in legacy_cases()]
    streams += map(messy_log, range(10))
    expected, threads = list(map(outcome, streams)), 8
    barrier = Barrier(threads)

    def work(seed):
        order = random.Random(seed).sample(range(len(streams)), len(streams))
        barrier.wait(60)
        return [number for number in order if outcome(streams[number]) != expected[number]]

    # The threads are to fill the tables' rows together, too.
    sequences.pair_table.cache_clear()
    sequences.ascii_pair_table.cache_clear()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(threads) as pool:
            assert list(pool.map(work, range(threads))) == [[]] * threads
    finally:
        sys.setswitchinterval(interval)


def test_a_pickle_stays_small_however_many_encodings_a_stream_has_met():
    decoder = sd.Decoder(mixed=True)
    lines = [(text + "\n").encode(name) for name, _, text in legacy_cases()]
    for line in [line for line in lines if line.endswith(b"\n")] * 3:
        decoder.feed(line)
        decoder.flush()
        assert len(pickle.dumps(decoder)) < 32 * 1024
    assert len(decoder.encodings) > 25


def test_a_stream_with_many_writers_goes_on_from_a_pickle_at_any_line():
    chance, kept, restored = random.Random(0), sd.Decoder(), sd.Decoder()
    for language, name in chance.choices(LEGACY, k=100):
        line = (phrase(chance, language) + "\n").encode(name)
        restored = pickle.loads(pickle.dumps(restored))
        assert (restored.feed(line), restored.result) == (kept.feed(line), kept.result)
    assert restored.close() == kept.close()
