import codecs
import json
import subprocess
import sys
import unicodedata

import dependants
import pytest
import webencodings
from dependants import LXML_LACKS, SAMPLES

import stream_detect as sd
from stream_detect import compat as chardet

RUSSIAN = "Сегодня утром в городе выпал первый снег, и дороги стали скользкими. ".encode("cp1251")


def test_detect_gives_chardets_dict():
    result = chardet.detect(bytearray(RUSSIAN), should_rename_legacy=True)
    assert result.pop("confidence") > 0.9
    assert result == {"encoding": "windows-1251", "language": "ru"}


def test_binary_data_has_no_encoding():
    data = bytes(range(256)) * 4
    assert chardet.detect(data) == {"encoding": None, "confidence": 0, "language": None}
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
    assert detector.result["encoding"] == "windows-1251"

    detector.reset()
    detector.feed(b"plain")
    assert not detector.done
    assert detector.close()["encoding"] == "ascii"
    assert detector.done


def through_a_detector(data, **options):
    detector = chardet.UniversalDetector(**options)
    detector.feed(data[:5])
    detector.feed(data[5:])
    return detector.close()


@pytest.mark.parametrize(
    "detect",
    [chardet.detect, through_a_detector, lambda data, **more: chardet.detect_all(data, **more)[0]],
)
def test_max_bytes_and_our_hints(detect):
    assert detect(b"plain text " + RUSSIAN, max_bytes=11)["encoding"] == "ascii"
    assert detect("plain café".encode(), max_bytes=10)["encoding"] == "ascii"
    assert detect(RUSSIAN, max_bytes=1000)["encoding"] == "windows-1251"
    assert detect(b"\xe0\xe1", candidates=iter(["koi8-r"]))["encoding"] == "koi8-r"
    with pytest.raises(ValueError, match="max_bytes"):
        detect(RUSSIAN, max_bytes=0)


@pytest.mark.parametrize("encoding", SAMPLES)
def test_a_name_means_to_python_what_ours_does(encoding):
    data = SAMPLES[encoding].encode(encoding)
    assert codecs.lookup(chardet.detect(data)["encoding"]).name == sd.detect(data).encoding


def test_install_serves_every_form_of_import():
    program = """if True:
        from stream_detect import compat
        compat.install()
        import chardet.universaldetector
        from chardet.universaldetector import UniversalDetector
        from chardet.enums import LanguageFilter
        assert UniversalDetector(LanguageFilter.CJK).MINIMUM_THRESHOLD == chardet.MINIMUM_THRESHOLD
        assert chardet.VERSION == ["5", "2", "0"] and chardet.enums.LanguageFilter.ALL == 31
        assert chardet is compat
        assert chardet.universaldetector.UniversalDetector is UniversalDetector
        import requests  # warns of a version that it does not know
    """
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True, timeout=60)


#: The encodings of the web, each under the codec that html5lib reads it with.
WEB = {
    webencodings.lookup(label).codec_info.name
    for label in ("utf-8", *webencodings.LABELS)
    if webencodings.LABELS[label] != "replacement"
}
WEB_BY_OTHER_NAMES = {"ascii", "cp950", "cp51932", "x-mswin-936", "utf-8-sig", "utf-16"}
#: feedparser asks only about data that is not valid UTF-8, as 7-bit data is.
SEVEN_BIT = {name for name in SAMPLES if name.startswith(("iso2022", "hz"))}
READABLE = {
    "beautifulsoup": SAMPLES.keys() - LXML_LACKS,
    "html5lib": SAMPLES.keys() & (WEB | WEB_BY_OTHER_NAMES),
    "feedparser": SAMPLES.keys() - SEVEN_BIT,
    "requests": SAMPLES.keys(),
}


@pytest.fixture(scope="module")
def readings():
    return json.loads(subprocess.check_output([sys.executable, dependants.__file__], timeout=100))


@pytest.mark.parametrize("library", READABLE)
def test_a_library_reads_every_encoding_that_it_has(library, readings):
    def texts(source):
        # lxml composes Vietnamese tone marks.
        return {name: unicodedata.normalize("NFC", source[name]) for name in READABLE[library]}

    assert len(READABLE[library]) > 30
    assert texts(readings[library]) == texts(SAMPLES)
