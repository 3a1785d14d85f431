import codecs
import io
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


def test_the_best_match_has_charset_normalizers_members():
    page = b'<html><meta charset="windows-1251">' + RUSSIAN
    matches = chardet.from_bytes(bytearray(page))
    best = matches.best()
    assert (best.encoding, best.language, best.bom, best.raw) == ("cp1251", "Russian", False, page)
    assert str(best) == page.decode("cp1251")
    assert best.output() == str(best).replace("windows-1251", "utf-8").encode()
    assert best.output("utf-16") == str(best).encode("utf-16")
    assert best.chaos < 0.01 < 0.99 < best.coherence
    assert list(matches) == [matches[0]] == [matches["windows-1251"]] == [best] == ["cp1251"]


@pytest.mark.parametrize(
    ("encoding", "name", "bom"),
    [("utf-8", "utf_8", False), ("utf-8-sig", "utf_8", True), ("utf-16", "utf_16", True)],
)
def test_a_match_in_unicode_has_a_language_and_no_bom_in_its_text(encoding, name, bom):
    text = RUSSIAN.decode("cp1251")
    [best] = chardet.from_bytes(text.encode(encoding))
    assert (best.encoding, best.bom, str(best), best.language) == (name, bom, text, "Russian")


def test_the_bom_of_gb18030_is_no_part_of_a_matchs_text():
    text = "我们已经收到了您的订单"
    best = chardet.from_bytes(f"\ufeff{text}".encode("gb18030")).best()
    assert (best.encoding, best.bom, str(best)) == ("gb18030", True, text)


def test_the_core_keeps_the_bom_of_gb18030_as_the_codec_that_it_names_does():
    data = "\ufeff今天天气很好，我们去公园散步。\n".encode("gb18030")
    document = sd.read(data)
    assert document.result.confidence > 0.5
    assert document.text == data.decode(document.result.encoding)


def test_each_match_of_an_ambiguous_input_is_another_text():
    matches = chardet.from_bytes(b"Pawe\xb3")
    assert len({str(match) for match in matches}) == len(matches) > 1
    assert [str(match) for match in matches] == [b"Pawe\xb3".decode(m.encoding) for m in matches]


def test_paths_files_and_binary_data(tmp_path):
    for data, count in (RUSSIAN, 1), (b"", 1), (bytes(range(256)) * 4, 0):
        (path := tmp_path / "file").write_bytes(data)
        assert chardet.from_path(path) == chardet.from_fp(io.BytesIO(data))
        assert len(chardet.from_path(str(path))) == count
        for source in path, str(path), data, io.BytesIO(data):
            assert chardet.is_binary(source) == (not count)
    assert chardet.from_path(path).best() is None
    with pytest.raises(TypeError, match="not str"):
        chardet.from_bytes("text")


def test_the_options_that_limit_the_encodings():
    short = b"\xc4\xc1"
    assert chardet.from_bytes(short, cp_isolation=["koi8_r", "utf_7", "x"]).best() == "koi8-r"
    assert chardet.from_bytes(RUSSIAN, cp_exclusion=["windows-1251"]).best().encoding != "cp1251"
    for allowed in ["ascii"], ["utf-8"], ["unknown"]:
        assert chardet.from_bytes(RUSSIAN, cp_isolation=allowed).best() is None
    page = b"<html><meta charset=koi8-r>"
    assert chardet.from_bytes(page).best() == "koi8-r"
    assert chardet.from_bytes(page, preemptive_behaviour=False).best() == "ascii"


@pytest.mark.parametrize("encoding", SAMPLES)
def test_a_match_names_a_codec_and_a_language(encoding):
    data = SAMPLES[encoding].encode(encoding)
    best = chardet.from_bytes(data).best()
    assert data.decode(best.encoding).removeprefix("\ufeff") == str(best) == SAMPLES[encoding]
    assert best.language != "Unknown"


@pytest.mark.parametrize("is_installed", [True, False])
def test_install_replaces_only_charset_normalizers_detectors(is_installed):
    program = f"""if True:
        import sys
        if not {is_installed}:
            sys.modules["charset_normalizer"] = None
        from stream_detect import compat
        compat.install()
        compat.install()
        from charset_normalizer import detect, from_bytes, from_fp, from_path, is_binary
        for function in detect, from_bytes, from_fp, from_path, is_binary:
            assert function is getattr(compat, function.__name__)
        if {is_installed}:
            from charset_normalizer.api import from_bytes
            from charset_normalizer.utils import iana_name
            assert (from_bytes, iana_name("UTF8")) == (compat.from_bytes, "utf_8")
        import requests  # warns of a version that it does not know
    """
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True, timeout=60)


def test_charset_normalizers_own_detectors_still_work_if_imported_before_install():
    program = """if True:
        from charset_normalizer import detect, from_bytes
        from stream_detect import compat
        compat.install()
        assert not isinstance(from_bytes(b"hello world").best(), compat.CharsetMatch)
        assert detect(b"hello world")["encoding"] == "ascii"
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


#: The encodings of the web, each under the codec that html5lib reads it with.
WEB = {
    webencodings.lookup(label).codec_info.name
    for label in ("utf-8", *webencodings.LABELS)
    if webencodings.LABELS[label] != "replacement"
}
WEB_BY_OTHER_NAMES = {"ascii", "cp950", "cp51932", "x-mswin-936", "utf-8-sig", "utf-16"}
#: feedparser and trafilatura ask only about data that is not valid UTF-8, as 7-bit data is.
SEVEN_BIT = {name for name in SAMPLES if name.startswith(("iso2022", "hz"))}
READABLE = {
    "beautifulsoup": SAMPLES.keys() - LXML_LACKS,
    "html5lib": SAMPLES.keys() & (WEB | WEB_BY_OTHER_NAMES),
    "feedparser": SAMPLES.keys() - SEVEN_BIT,
    "requests": SAMPLES.keys(),
    "pdfminer": SAMPLES.keys(),
    "trafilatura": SAMPLES.keys() - SEVEN_BIT - {"utf-8-sig"},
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


def test_matches_sort_as_they_are_listed():
    matches = chardet.from_bytes(b"1;\xa6")
    worst_first = matches[:]
    worst_first.reverse()
    assert sorted(worst_first)[0] == matches.best() != worst_first[0]
