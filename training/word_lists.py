"""The words of Tesseract's language data, which its own programs unpack."""

import subprocess
import tempfile
from collections import Counter

from training import debian

_CODES = {
    **{"af": "afr", "ar": "ara", "be": "bel", "bg": "bul", "br": "bre", "ca": "cat", "cs": "ces"},
    **{"cy": "cym", "da": "dan", "de": "deu", "el": "ell", "en": "eng", "eo": "epo", "es": "spa"},
    **{"et": "est", "eu": "eus", "fa": "fas", "fi": "fin", "fr": "fra", "ga": "gle", "gd": "gla"},
    **{"gl": "glg", "he": "heb", "hr": "hrv", "hu": "hun", "is": "isl", "it": "ita", "ja": "jpn"},
    **{"kk": "kaz", "ko": "kor", "lt": "lit", "lv": "lav", "mk": "mkd", "mt": "mlt", "nb": "nor"},
    **{"nl": "nld", "pl": "pol", "pt": "por", "ro": "ron", "ru": "rus", "sk": "slk", "sl": "slv"},
    **{"sr": "srp", "sv": "swe", "tg": "tgk", "th": "tha", "tr": "tur", "uk": "ukr", "ur": "urd"},
    **{
        "vi": "vie",
        "zh-Hans": "chi_sim",
        "zh-Hant": "chi_tra",
        "fo": "fao",
        "fy": "fry",
        "lb": "ltz",
    },
    **{"mn": "mon", "oc": "oci", "sq": "sqi", "yi": "yid"},
}
#: The most words to keep, and the most running words that they stand for.
_SIZE = 150_000
_TOKENS = 100_000
#: ASCII words only tell the language, so they give way to the others.
_ASCII_WORTH = 0.3


def _unpacked(tag: str) -> list[str]:
    package = f"tesseract-ocr-{_CODES[tag].replace('_', '-')}"
    debian.unpack([package], debian.CACHE)
    (data,) = debian.files(debian.CACHE / package, f"**/{_CODES[tag]}.traineddata")
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["combine_tessdata", "-u", data.resolve(), "part."],
            ["dawg2wordlist", "part.lstm-unicharset", "part.lstm-word-dawg", "words"],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        with open(f"{folder}/words", encoding="utf-8", errors="ignore") as words:
            return words.read().split()


def word_list(tag: str) -> dict[str, float]:
    """Words and their counts.

    The lists have no counts, but a common word is short, and is there in capitals too.
    """
    forms = Counter(word.lower() for word in _unpacked(tag) if word.isalpha() or tag == "th")
    odds = {word: (count / max(len(word), 5)) ** 3 for word, count in forms.items()}
    ascii_worth = 1 if tag == "en" else _ASCII_WORTH
    kept = sorted(odds, key=lambda word: -odds[word] * (ascii_worth if word.isascii() else 1))[
        :_SIZE
    ]
    scale = min(len(kept), _TOKENS) / sum(odds[word] for word in kept)
    return {word: odds[word] * scale for word in kept}
