"""The languages of the model, and how legacy encodings spell them."""

import random
import re
import unicodedata
from collections import Counter
from pathlib import Path

_BY_PRIOR = {
    1.5: "en",
    0.5: "de es fr pt ru",
    0: "ar cs el he hu it ja ko nl pl sv th tr vi zh-Hans zh-Hant",
    -0.5: "bg fa hr kk lt lv ro sk sl uk",
    -1: "be ca da eo et fi mk nb sr",
    -1.5: "is sq",
    -2.5: "mn mt tg ur yi",
    -3.5: "af br cy eu fo fy ga gd gl lb oc",
}
#: Each language's prior in nats, added to that of the encoding.
LANGUAGES = {tag: prior for prior, tags in _BY_PRIOR.items() for tag in tags.split()}
CJK = ("ja", "ko", "zh-Hans", "zh-Hant")
OTHER_ALPHABETS = "ar be bg el fa he kk mk mn ru sr tg th uk ur yi".split()  # noqa: SIM905
#: Languages that no legacy encoding of ours can write. They teach the model of Unicode.
OTHER_SCRIPTS = "am bn dz gu hi ka km kn ml or pa si ta te".split()  # noqa: SIM905

#: Second ways to write a language, each with letter statistics of its own.
VISUAL_HEBREW = "he/visual"
POINTED_HEBREW = "he/pointed"
DECOMPOSED_VIETNAMESE = "vi/decomposed"

_APOSTROPHES = {"’": "'", "´": "'", "ʼ": "'"}
_SAME_LETTER = {
    "ro": {"ș": "ş", "ț": "ţ"},
    "fa": {"ی": "ي", "ى": "ي", "ك": "ک"},
    "ur": {"ی": "ي", "ك": "ک"},
    "mn": {"є": "ө", "ї": "ү"},
    "tr": {"I": "ı", "İ": "i"},
}
#: These are often typed with a Latin i for their own і, which DOS and KOI8-R lacked.
WITH_LATIN_I = ("be", "kk", "uk")
_TONES = "\u0300\u0301\u0303\u0309\u0323"
#: A vowel, then now and then a dagesh or the dot of shin.
_POINTS = (
    "\u05b0\u05b0\u05b1\u05b2\u05b4\u05b5\u05b6\u05b7\u05b8\u05b8\u05b9\u05bb    ",
    "\u05bc\u05bc\u05c1\u05c2" + " " * 12,
)
_JOINERS = {"ca": "·", "fa": "\u200c", "he": "׳״", "yi": "׳״"}


def spellings(tag: str, encoding: str) -> list[str]:
    if tag == "vi" and encoding == "cp1258":
        return [DECOMPOSED_VIETNAMESE]
    if tag == "he":
        return [tag, POINTED_HEBREW if encoding == "cp1255" else VISUAL_HEBREW]
    return [tag]


def tag_of(spelling: str) -> str:
    return spelling.partition("/")[0]


def script_of(char: str) -> str:
    return unicodedata.name(char, "UNASSIGNED").split()[0].partition("-")[0]


def fold(char: str, tag: str) -> str:
    """The lower-case letter that `char` counts as."""
    if "\ufb50" <= char <= "\ufefc":
        char = unicodedata.normalize("NFKC", char).strip()[:1] or char
    same = _APOSTROPHES | _SAME_LETTER.get(tag, {})
    lower = same.get(char, char).lower()[0]
    return same.get(lower, lower)


def is_word_part(char: str, tag: str) -> bool:
    category = unicodedata.category(char)
    return (category[0] in "LM" and char not in "ªºµƒˆˇ") or char in "'" + _JOINERS.get(tag, "")


def read_lines(corpus: Path, tag: str) -> list[tuple[str, float]]:
    lines = unicodedata.normalize("NFC", (corpus / f"{tag}.txt").read_text("utf-8")).split("\n")
    return [
        (text, float(count or 1)) for text, _, count in (line.partition("\t") for line in lines)
    ]


def count_words(lines: list[tuple[str, float]], spelling: str) -> Counter[str]:
    tag = tag_of(spelling)
    folded = {char: fold(char, tag) for char in set("".join(text for text, _ in lines))}
    table = {ord(char): to if is_word_part(to, tag) else " " for char, to in folded.items()}
    if spelling == DECOMPOSED_VIETNAMESE:
        table = {code: _detach_tone(letter) for code, letter in table.items()}
    words: Counter[str] = Counter()
    for text, count in lines:
        for word in text.translate(table).split():
            words[word[::-1] if spelling == VISUAL_HEBREW else word] += count
    if spelling == POINTED_HEBREW:
        chance = random.Random(0)
        return Counter({_pointed(word, chance): n for word, n in words.most_common(20_000)})
    if tag in ("ar", "fa"):
        # Writers stretch words with a run of tatweel, which word lists leave out.
        for word, count in words.most_common(20_000):
            words[word[:-1] + "\u0640" * (1 + len(word) % 4) + word[-1]] += 0.004 * count
    if tag == "en":
        # Word lists lack the apostrophe of a plural's possessive, and that which ends a quotation.
        for word, count in words.most_common(20_000):
            words[word + "'"] += (0.02 if word.endswith("s") else 0.003) * count
    if tag == "de":
        # Text from before 1996 has ß where ss stands now.
        for word, count in list(words.items()):
            if (
                older := re.sub("(?<=[aeiouäöü])ss(?![aeiou])|(?<=ei|ie|au|eu)ss", "ß", word)
            ) != word:
                words[older] += 0.15 * count
    if tag == "el":
        # Greek capitals have no final sigma, and often no accents.
        for word, count in words.most_common(20_000):
            words[word.replace("ς", "σ")] += 0.03 * count
            plain = re.sub("\u0301", "", unicodedata.normalize("NFD", word.replace("ς", "σ")))
            words[unicodedata.normalize("NFC", plain)] += 0.03 * count
    return words


def count_initials(lines: list[tuple[str, float]]) -> Counter[str]:
    """How many different words start with each letter, small or capital, in running text."""
    words = {word for text, _ in lines if " " in text for word in text.split()}
    return Counter(word[0] for word in words)


def _pointed(word: str, chance: random.Random) -> str:
    """The corpus has hardly any vowel points, so scatter some: enough to know them by."""
    return "".join(
        letter + "".join(points[int(chance.random() * len(points))] for points in _POINTS)
        for letter in word
    ).replace(" ", "")


def _detach_tone(letter: str) -> str:
    if letter.encode("cp1258", "ignore"):
        return letter
    parts = unicodedata.normalize("NFD", letter)
    base = unicodedata.normalize("NFC", "".join(part for part in parts if part not in _TONES))
    return base + "".join(part for part in parts if part in _TONES)
