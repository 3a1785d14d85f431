import pytest

from stream_detect import compat as chardet

RUSSIAN = "Сегодня утром в городе выпал первый снег, и дороги стали скользкими. ".encode("cp1251")


def test_detect_gives_chardets_dict():
    result = chardet.detect(bytearray(RUSSIAN), should_rename_legacy=True)
    assert result.pop("confidence") > 0.9
    assert result == {"encoding": "cp1251", "language": "ru"}


def test_binary_data_has_no_encoding():
    data = bytes(range(256)) * 4
    assert chardet.detect(data)["encoding"] is None
    assert chardet.detect_all(data) == [chardet.detect(data)]


def test_str_is_refused():
    with pytest.raises(TypeError, match="not str"):
        chardet.detect("text")


@pytest.mark.parametrize("data", [b"", b"plain", b"\xe0\xe1", b"se\xf1al", RUSSIAN * 50 + b"\x98"])
def test_detect_all_starts_with_what_detect_gives(data):
    everything = chardet.detect_all(data, ignore_threshold=True)
    assert everything[0] == chardet.detect(data)
    likely = [result for result in everything[1:] if result["confidence"] > 0.2]
    assert chardet.detect_all(data) == [everything[0], *likely]


def test_an_ambiguous_input_has_rivals():
    assert len(chardet.detect_all(b"\xe0\xe1", ignore_threshold=True)) > 1


def test_the_usual_detector_loop_stops_early_and_can_be_reused():
    detector = chardet.UniversalDetector()
    for _ in range(100):
        detector.feed(RUSSIAN)
        if detector.done:
            break
    assert detector.done
    assert detector.close() == detector.result
    assert detector.result["encoding"] == "cp1251"

    detector.reset()
    detector.feed(b"plain")
    assert not detector.done
    assert detector.close()["encoding"] == "ascii"
    assert detector.done
