"""Assemble the cases that `training.fit` tunes on, from Debian packages that are not trained on.

Half of the real legacy files are here as they are. The rest is UTF-8 text, put into encodings that
are drawn by their share of real traffic.
"""

import argparse
import json
import math
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stream_detect._encodings.records import ANSI_AND_OEM, ENCODINGS, INDEX, Encoding, Kind
from training import debian, genres, real_files, sources
from training.evidence import evidence
from training.languages import CJK, LANGUAGES
from training.neighbours import File

#: Manuals, messages and sayings, whose paths or names give their language.
TRANSLATED = """
    coreutils debian-faq-ko debian-handbook debian-reference-ja debian-reference-zh-cn
    debian-reference-zh-tw elinks-data fortunes-bg fortunes-cs fortunes-de fortunes-es fortunes-it
    fortunes-pl fortunes-ru icewm-common libglib2.0-data libgtk-3-common manpages-cs manpages-de
    manpages-fr manpages-hu manpages-ja manpages-pl manpages-ru manpages-tr manpages-zh mc-data
    wmaker-common
""".split()  # noqa: SIM905
#: English with names, symbols and drawings.
TECHNICAL = """
    emacs-el erlang-src fish-common git-doc ieee-data kitty-doc linux-doc-6.1 mc-data perl-doc
    python3-urwid screenfetch systemd tzdata zsh-common
""".split()  # noqa: SIM905

#: Each part's weight. One header in eleven is false.
PARTS = {
    "real files": 0.05,
    "real lines": 0.15,
    "real tables": 0.02,
    "lines": 0.25,
    "true header": 0.2,
    "false header": 0.02,
    "files": 0.02,
    "symbols": 0.04,
    "drawings": 0.025,
    "UTF-8": 0.1,
    "fragments": 0.2,
    "rare fragments": 0.35,
    "capitals": 0.03,
    "records": 0.08,
    "separated": 0.002,
    "layout": 0.02,
    "measures": 0.08,
    "paths": 0.03,
    "alphabets": 0.002,
    "real files, from a later line": 0.4,
    "real tables, from a later line": 0.03,
    "translated files": 0.6,
}
#: Where a name or a word stands alone: in CSV, markup, source code and logs.
_RECORDS = (
    "{number},{word},12.50,yes",
    '"{word}","{number}",""',
    "{number};{word};{other};0",
    "{word}\t{number}\t{other}",
    "{number}|{word}|active",
    "<td>{word}</td>",
    '<option value="{number}">{word}</option>',
    '{{"id": {number}, "name": "{word}"}}',
    "label_{number}={word}",
    "    count += {number}; // {word}",
    "2016-04-02 09:15:07 INFO [{word}] finished in {number} ms",
)
#: Where English has a unit, a sign or a curly apostrophe, and nothing else beyond ASCII.
_MEASURES = (
    *("date,{word} ({unit}),{other}", "{number}\t{word} [{unit}]", "{word};{number};{unit}"),
    *("Keep the {word} below {number}{unit} for a day.", "# {word}: {number} {unit} at most"),
    *("{word}® {other}", "all of the {word}s’ {other}", "it isn’t the {word}", "© 2004 {word}"),
)
_UNITS = "°C °C °F ºC ° µs µm µL µA µF µg m² m³ N·m Pa·s".split()  # noqa: SIM905
#: Spreadsheets and instruments still write these, by these shares.
_WITH_MEASURES = {"cp1252": 0.7, "mac-roman": 0.2, "cp437": 0.05, "cp850": 0.05}
#: What a Windows console prints, mostly in its own page, and else in that of other programs.
_PATHS = (
    *(
        "C:\\Users\\{word}\\Downloads\\setup.exe",
        "C:\\Users\\{word}>",
        "E:\\backup\\{word}\\{other}.zip",
    ),
    *("TEMP=C:\\Users\\{word}\\AppData\\Local\\Temp", "workstation-{number}\\{word}"),
)
_ALPHABETS = ('    allowed = "{letters}";', "s/[a-z{letters}]+//", "WORDCHARS {letters}")
_LEGACY = [one for one in ENCODINGS[1:] if one.kind is not Kind.EBCDIC]
_FOR_ENGLISH = [one for one in _LEGACY if "en" in one.languages.split()]
_WITH_LINES = [one for one in _LEGACY if "─".encode(one.name, "ignore")]
#: Drawings are what cp437 is still met for.
_FOR_DRAWINGS = [
    [
        one._replace(prior=1) if one.name == "cp437" else one
        for one in _WITH_LINES
        if one.kind is kind
    ]
    for kind in (Kind.SINGLE_BYTE, Kind.MULTI_BYTE)
]
_DRAWING = re.compile("[\u2500-\u25ff]")
_LAYOUT = re.compile("[\u2500-\u26ff\u3000]")
_OTHER_SCRIPT = re.compile("[\u0370-\u1fff\u3040-\ud7ff]")
_FRAGMENT_BYTES = 16
_LINES_OF_A_SHORT_FILE = 60
_DECLARED = ("real lines", "lines", "fragments", "symbols")
#: Romanian as the legacy encodings write it.
_CEDILLAS = str.maketrans("șțȘȚ", "şţŞŢ")


class Case(NamedTuple):
    part: str
    data: bytes
    encoding: str
    weight: float = 1
    content_type: str | None = None


def _spelled(text: str, encodings: list[Encoding], chance: random.Random, flat: bool) -> str | None:
    """An encoding drawn by its prior, if one of the first few draws can spell the text."""
    weights = [math.exp(one.prior * (0.5 if flat else 1)) for one in encodings]
    names = [one.name for one in chance.choices(encodings, weights, k=2)] if encodings else []
    return next((name for name in names if text.encode(name, "ignore").decode(name) == text), None)


def _language(package: str, path: Path) -> str:
    if package.startswith(("fortunes-", "debian-faq-", "debian-reference-")):
        return {"cn": "zh-Hans", "tw": "zh-Hant"}.get(package[-2:], package[-2:])
    return sources.language_of(path)


def _made_for(tag: str) -> list[Encoding]:
    made_for = [one for one in _LEGACY if tag in one.languages.split()]
    return [one for one in made_for if tag not in CJK or one.languages.startswith(tag)]


def _is_drawn(tag: str, chance: random.Random) -> bool:
    """The big languages keep all of their lines."""
    return tag in CJK or chance.random() < math.exp(LANGUAGES[tag])


def _lines(packages: list[str], chance: random.Random, most: int) -> Iterator[tuple[str, str]]:
    """Up to `most` lines beyond ASCII for each package and language, a few from each file."""
    for package in packages:
        found = defaultdict(list)
        for path, text in sources.without_boilerplate(sources.texts(package)):
            if "off" in path.parts:  # These sayings are enciphered.
                continue
            tag = _language(package, path)
            lines = [line for line in text.split("\n") if not line.isascii() and len(line) < 400]
            found[tag] += chance.sample(lines, min(len(lines), most // 4))
        for tag, lines in found.items():
            # Of lines that differ only in their ASCII, one is enough.
            lines = list({re.sub("[\0-\x7f]+", " ", line): line for line in lines}.values())
            if tag in LANGUAGES:
                yield from ((tag, line) for line in chance.sample(lines, min(len(lines), most)))


def _fragment(line: str, encoding: str, chance: random.Random) -> bytes:
    """A few bytes from the start of some word."""
    words = re.sub("<.*?>", " ", line).split() or [""]
    text = " ".join(words[chance.randrange(len(words)) :])[:_FRAGMENT_BYTES]
    while len(text.encode(encoding)) > _FRAGMENT_BYTES:
        text = text[:-1]
    return text.encode(encoding)


def _case(part: str, text: str, encodings: list[Encoding], chance: random.Random) -> list[Case]:
    """The text in one of the encodings, or nothing if those that are drawn cannot spell it."""
    name = _spelled(text, encodings, chance, flat=False)
    return [Case(part, text.encode(name), name)] if name else []


def translated(chance: random.Random) -> Iterator[Case]:
    for tag, line in _lines(TRANSLATED, chance, 200):
        if not _is_drawn(tag, chance):
            continue
        line, made_for = line.translate(_CEDILLAS), _made_for(tag)
        if name := _spelled(line, made_for, chance, flat=False):
            yield Case("lines", line.encode(name), name)
            yield Case("fragments", _fragment(line, name, chance), name)
        if name := _spelled(line, [one for one in made_for if one.prior < 0], chance, flat=True):
            yield Case("rare fragments", _fragment(line, name, chance), name)
        if chance.random() < 0.3:
            yield Case("UTF-8", _fragment(line, "utf-8", chance), "utf-8")
        if chance.random() < 0.1 and tag not in CJK:
            yield from _case("capitals", " ".join(line.upper().split()[:5]), made_for, chance)
        if tag in CJK and _LAYOUT.search(line):
            yield from _case("layout", line, made_for, chance)
        elif tag in CJK and len(line) < 12:
            padded = "\u3000" * chance.randint(1, 20) + line + "\u3000" * chance.randint(0, 3)
            yield from _case("layout", padded, made_for, chance)


def translated_files(chance: random.Random) -> Iterator[Case]:
    for package in TRANSLATED:
        files = [file for file in sources.texts(package) if "off" not in file[0].parts]
        for path, text in chance.sample(files, min(len(files), 200)):
            if (tag := _language(package, path)) in LANGUAGES and _is_drawn(tag, chance):
                text = real_files.excerpt(text.encode()).decode().translate(_CEDILLAS)
                yield from _case("translated files", text, _made_for(tag), chance)


def _labels() -> dict[str, set[str]]:
    """By language: the names of countries, and short labels."""
    words = defaultdict(set)
    for package, pattern in ("iso-codes", "**/iso_3166-1.mo"), ("libgtk-3-common", "**/gtk30.mo"):
        debian.unpack([package], debian.CACHE)
        for path in debian.files(debian.CACHE / package, pattern):
            short = (text for text in debian.translations(path)[0] if len(text.encode()) < 20)
            words[sources.language_of(path)].update(text for text in short if "_" not in text)
    return words


def records(chance: random.Random) -> Iterator[Case]:
    """A word or two, alone among ASCII."""
    words = _labels()
    for tag in LANGUAGES:
        known = sorted(words[tag])
        for word in chance.sample(known, min(len(known), 400 if tag in CJK else 150)):
            fields = {"word": word, "other": chance.choice(known), "number": chance.randrange(999)}
            record = chance.choice(_RECORDS).format_map(fields).translate(_CEDILLAS)
            if _is_drawn(tag, chance):
                yield from _case("records", record, _made_for(tag), chance)
            if record.isascii() and tag in ("en", "de", "it", "nl"):
                row = chance.choice("¬¦§þ").join(map(str, fields.values()))
                yield from _case(
                    "separated", chance.choice([row, row.upper()]), _LEGACY[:1], chance
                )


def measures(chance: random.Random) -> Iterator[Case]:
    words = sorted(word.lower() for word in _labels()["en"] if word.isalpha() and word.isascii())
    for _ in range(1000):
        word, other = chance.sample(words, 2)
        fields = {"word": word, "other": other, "number": chance.randrange(99)}
        line = chance.choice(_MEASURES).format(unit=chance.choice(_UNITS), **fields)
        (name,) = chance.choices(*zip(*_WITH_MEASURES.items(), strict=True))
        if line.encode(name, "ignore").decode(name) == line:
            yield Case("measures", line.encode(name), name)


def paths(chance: random.Random) -> Iterator[Case]:
    words = _labels()
    for pages in ANSI_AND_OEM:
        for tag in ENCODINGS[INDEX[pages[1]]].languages.split():
            names = sorted(word for word in words[tag] if word.isalpha() and not word.isascii())
            for word in chance.sample(names, min(len(names), 60)):
                fields = {"word": word.translate(_CEDILLAS), "other": "old", "number": 7}
                line = chance.choice(_PATHS).format_map(fields)
                (name,) = chance.choices(pages, (1, 3))
                if _is_drawn(tag, chance) and line.encode(name, "ignore").decode(name) == line:
                    yield Case("paths", line.encode(name), name)


def alphabets(chance: random.Random) -> Iterator[Case]:
    """The accented letters that a language's labels have, in the order of their codes or bases."""
    for tag, words in _labels().items():
        letters = sorted(set(re.findall("[\xe0-\xf6\xf8-\u017f]", "".join(words).lower())))
        for _ in range(20 if tag in LANGUAGES and len(letters) > 2 else 0):
            form = chance.choice(["NFC", "NFD"])
            row = "".join(sorted(letters, key=lambda c: unicodedata.normalize(form, c)))
            row = chance.choice([row, row + row.upper(), row.upper() + row])
            if _is_drawn(tag, chance):
                line = chance.choice(_ALPHABETS).format(letters=row)
                yield from _case("alphabets", line, _made_for(tag), chance)


def technical(chance: random.Random) -> Iterator[Case]:
    for tag, line in _lines(TECHNICAL, chance, 600):
        if tag == "en":
            yield Case("UTF-8", line.encode(), "utf-8")
            yield from _technical(line, "drawings" if _DRAWING.search(line) else "symbols", chance)
    for package in TECHNICAL:
        files = [text for _, text in sources.without_boilerplate(sources.texts(package))]
        for text in chance.sample(files, min(len(files), 100)):
            text = real_files.excerpt(text.encode()).decode()
            yield from _technical(text, "files", chance)


def _technical(text: str, part: str, chance: random.Random) -> Iterator[Case]:
    if _OTHER_SCRIPT.search(text):
        return
    for encodings in _FOR_DRAWINGS if _DRAWING.search(text) else [_FOR_ENGLISH]:
        yield from _case(part, text, encodings, chance)


def is_table(file: real_files.RealFile) -> bool:
    text = evidence(file.data.decode(file.encoding))
    return genres.genre_of(File(file.package, "", text)) == genres.TABLE


def real() -> Iterator[Case]:
    files = [file for file in real_files.read() if not file.is_held_out]
    sizes = Counter(file.package for file in files)
    for file in files:
        weight = sizes[file.package] ** -0.5
        yield Case("real files", file.data, file.encoding, weight)
        part = "real tables" if is_table(file) else "real lines"
        for line in real_files.some_lines(file.data):
            yield Case(part, line, file.encoding, weight)
        # Any line could have been a file's first.
        part = f"real {'tables' if is_table(file) else 'files'}, from a later line"
        for line in real_files.some_lines(file.data):
            rest = file.data[file.data.index(line) :].splitlines(keepends=True)
            yield Case(part, b"".join(rest[:_LINES_OF_A_SHORT_FILE]), file.encoding, weight)


def _is_sound(case: Case) -> bool:
    """Text that was mojibake already would have the wrong label."""
    return not re.search("[ÂÃ][\xa0-\xbf]|â€", case.data.decode(case.encoding))


def declared(cases: list[Case], chance: random.Random) -> Iterator[Case]:
    """Some of the short cases again, under their own encoding's name and under another's."""
    common = [one for one in _LEGACY if one.prior >= 0]
    for case in chance.sample([case for case in cases if case.part in _DECLARED], 6000):
        # Many a false header names another encoding of the right language.
        languages = set(ENCODINGS[INDEX[case.encoding]].languages.split()[:1])
        kin = [one for one in common if languages & set(one.languages.split())]
        kin = [one for one in kin if one.name != case.encoding]
        others = kin if kin and chance.random() < 0.2 else common
        (other,) = chance.choices(others, [math.exp(one.prior) for one in others])
        for part, name in ("true header", case.encoding), ("false header", other.name):
            yield case._replace(part=part, weight=1, content_type=f"text/plain; charset={name}")


def assemble() -> list[Case]:
    makers = translated, translated_files, records, measures, paths, alphabets, technical
    made = (case for make in makers for case in make(random.Random(0)))
    everything = [*real(), *filter(_is_sound, made)]
    cases = [case for case in dict.fromkeys(everything) if not case.data.isascii()]
    cases += declared(cases, random.Random(0))
    totals: Counter[str] = Counter()
    for case in cases:
        totals[case.part] += case.weight
    return [c._replace(weight=c.weight * PARTS[c.part] / totals[c.part]) for c in cases]


def read(path: Path) -> list[Case]:
    rows = json.loads(path.read_bytes())
    return [Case(part, bytes.fromhex(data), *rest) for part, data, *rest in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the JSON file to write")
    path = parser.parse_args().output
    path.write_text(json.dumps([case._replace(data=case.data.hex()) for case in assemble()]))


if __name__ == "__main__":
    main()
