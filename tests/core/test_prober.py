import copy
import pickle

import pytest
from samples import FRENCH, JAPANESE, LOG_LINE, RUSSIAN, TEXTS

import stream_detect as sd
from stream_detect import ProbingState


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1251", RUSSIAN), ("cp932", JAPANESE), ("utf-8", RUSSIAN), ("cp1252", FRENCH)],
)
def test_its_me_comes_early_and_holds(encoding, text):
    prober = sd.Prober()
    high_bytes = 0
    for byte in (text + "\n").encode(encoding) * 20:
        high_bytes += byte > 127
        if prober.feed(bytes([byte])) is ProbingState.ITS_ME:
            break
    assert prober.done
    assert high_bytes <= 256
    answer = prober.result
    assert answer.encoding == encoding
    assert prober.feed(b"\xff\0\1\2\3" * 100) is ProbingState.ITS_ME
    assert prober.close() == answer


def test_ascii_is_never_sure():
    prober = sd.Prober()
    assert prober.feed(LOG_LINE.encode() * 50_000) is ProbingState.START
    assert not prober.done
    assert prober.result.encoding == "ascii"
    prober.feed(RUSSIAN.encode("koi8-r"))
    assert prober.close().encoding == "koi8-r"


def test_no_early_answer_while_everyday_letters_are_in_dispute():
    # Without š, ž and ť, cp1250 and ISO-8859-2 write Czech alike.
    prober = sd.Prober()
    words = "Včera večer jsme byli u řeky, počasí bylo příjemné a děti nechtěly zůstat doma. "
    assert prober.feed(words.encode("iso8859-2") * 6) is ProbingState.START
    prober.feed("Ještě že už nepršelo.".encode("iso8859-2"))
    assert prober.close().encoding == "iso8859-2"


def test_half_a_character_is_no_fault_until_the_end():
    prober = sd.Prober()
    prober.feed("the word is é".encode() + b"\xc3")
    assert prober.result[:2] == ("utf-8", pytest.approx(1, abs=0.001))


@pytest.mark.parametrize(
    ("opening", "piece"),
    [
        (b"", b"row %x\n"),
        (b"<html><!-- ", b"charset %x "),
        (b"start of log\n", b"%x~{VP\x1b$"),
        (b"", b"row%d: \xe0\n"),
        (b"", b"%d \xe8 "),
    ],
    ids=["ASCII", "open comment", "cut escapes", "one high byte", "no line end"],
)
def test_state_has_a_fixed_size(opening, piece):
    prober = sd.Prober()
    prober.feed(opening)
    sizes = []
    for start in range(0, 12_000, 1000):
        prober.feed(b"".join(piece % (n * 7919) for n in range(start, start + 1000)))
        sizes.append(len(pickle.dumps(prober)))
    # One that is done takes nothing in, and so would pass whatever it kept.
    assert not prober.done
    assert max(sizes[6:]) < max(sizes[:6]) + 1000


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(duplicate):
    prober = sd.Prober()
    prober.feed(b"<html>" + LOG_LINE.encode() * 2)
    twin = duplicate(prober)
    twin.feed(b"<meta charset=koi8-r>" + RUSSIAN.encode("koi8-r"))
    assert prober.close().encoding == "ascii"
    assert twin.close().encoding == "koi8-r"


def test_feed_after_close_and_reset():
    prober = sd.Prober(language="el")
    prober.feed(RUSSIAN.encode("cp866"))
    assert prober.close() == prober.close()
    with pytest.raises(sd.ClosedError, match="after close"):
        prober.feed(b"more")
    prober.reset()
    prober.feed(b"\xea\xe1\xe9")
    assert prober.close().encoding == "cp1253"


@pytest.mark.parametrize("data", [b"\xe0\xe1", b"caf\xe9", RUSSIAN.encode("cp1251"), b"plain"])
def test_candidates_are_ranked_and_give_different_text(data):
    prober = sd.Prober()
    prober.feed(data)
    result, candidates = prober.close(), prober.candidates()
    confidences = [candidate.confidence for candidate in candidates]
    assert candidates[0] == result
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) <= 1.0001
    assert len({data.decode(candidate.encoding) for candidate in candidates}) == len(candidates)
    assert len(candidates) > 1 or data.isascii()


def test_explain_shows_how_well_each_fits():
    prober = sd.Prober()
    prober.feed(RUSSIAN.encode("koi8-r"))
    best, *_, worst = prober.explain()
    assert best.valid
    assert best.ratio > 0.8 > worst.ratio
    assert best.categories[3] > 10 * best.categories[0]

    prober = sd.Prober()
    text = TEXTS["zh-Hans"][:20]
    prober.feed(text.encode("gbk"))
    best = prober.explain()[0]
    assert best.categories is None
    assert best.total == len(text) > best.frequent > best.total / 2


@pytest.mark.parametrize("padding", range(0, 64, 9))
def test_an_escaped_run_after_utf8_settles_at_one_place_however_it_is_cut(padding):
    escaped = "散歩しました。\r\n".encode("iso2022_jp")
    data = "podróż, wyjść, zdążyć, kupić\n".encode() * 2 + b"x" * padding + b"\n" + escaped * 2
    answers = set()
    for size in 1, 2, 7, 33, len(data):
        prober = sd.Prober()
        for start in range(0, len(data), size):
            prober.feed(data[start : start + size])
        answers.add(prober.close())
    assert len(answers) == 1
