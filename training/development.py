"""Assemble the cases that `training.fit` tunes on, from Debian packages that are not trained on.

Half of the real legacy files are here as they are. The rest is UTF-8 text, put into encodings that
are drawn by their share of real traffic.
"""

import argparse
import json
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stream_detect._encodings.records import ENCODINGS, Encoding, Kind
from training import real_files, sources
from training.languages import CJK, LANGUAGES

#: Manuals, messages, place names and sayings, whose paths or names give their language.
TRANSLATED = """
    coreutils debian-handbook fortunes-bg fortunes-cs fortunes-de fortunes-es fortunes-it
    fortunes-pl fortunes-ru iso-codes libglib2.0-data libgtk-3-common manpages-cs manpages-de
    manpages-fr manpages-hu manpages-ja manpages-pl manpages-ru manpages-tr manpages-zh
""".split()  # noqa: SIM905
#: English with names, symbols and drawings.
TECHNICAL = """
    cataclysm-dda-data emacs-el erlang-src fish-common git-doc ieee-data kitty-doc linux-doc-6.1
    mc-data perl-doc python3-urwid screenfetch systemd tzdata zsh-common
""".split()  # noqa: SIM905

#: Each part's weight. One header in eleven is false.
PARTS = {
    "real files": 0.05,
    "real lines": 0.07,
    "lines": 0.25,
    "true header": 0.2,
    "false header": 0.02,
    "files": 0.05,
    "symbols": 0.05,
    "drawings": 0.03,
    "UTF-8": 0.1,
    "fragments": 0.25,
    "rare fragments": 0.15,
}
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
_OTHER_SCRIPT = re.compile("[\u0370-\u1fff\u3040-\ud7ff]")
_FRAGMENT_BYTES = 16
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


def _lines(packages: list[str], chance: random.Random, most: int) -> Iterator[tuple[str, str]]:
    """Up to `most` lines beyond ASCII for each package and language, a few from each file."""
    for package in packages:
        found = defaultdict(list)
        for path, text in sources.without_boilerplate(sources.texts(package)):
            tag = package[-2:] if package.startswith("fortunes") else sources.language_of(path)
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


def transcoded(chance: random.Random) -> Iterator[Case]:
    for tag, line in _lines(TRANSLATED, chance, 200):
        # The big languages keep all of their lines.
        if tag not in CJK and chance.random() > math.exp(LANGUAGES[tag]):
            continue
        line = line.translate(_CEDILLAS)
        made_for = [one for one in _LEGACY if tag in one.languages.split()]
        made_for = [one for one in made_for if tag not in CJK or one.languages.startswith(tag)]
        if name := _spelled(line, made_for, chance, flat=False):
            yield Case("lines", line.encode(name), name)
            yield Case("fragments", _fragment(line, name, chance), name)
        if name := _spelled(line, [one for one in made_for if one.prior < 0], chance, flat=True):
            yield Case("rare fragments", _fragment(line, name, chance), name)
        if chance.random() < 0.3:
            yield Case("UTF-8", _fragment(line, "utf-8", chance), "utf-8")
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
        if name := _spelled(text, encodings, chance, flat=False):
            yield Case(part, text.encode(name), name)


def real() -> Iterator[Case]:
    files = [file for file in real_files.read() if not file.is_held_out]
    sizes = Counter(file.package for file in files)
    for file in files:
        weight = sizes[file.package] ** -0.5
        yield Case("real files", file.data, file.encoding, weight)
        for line in real_files.some_lines(file.data):
            yield Case("real lines", line, file.encoding, weight)


def _is_sound(case: Case) -> bool:
    """Text that was mojibake already would have the wrong label."""
    return not re.search("[ÂÃ][\xa0-\xbf]|â€", case.data.decode(case.encoding))


def declared(cases: list[Case], chance: random.Random) -> Iterator[Case]:
    """Some of the short cases again, under their own encoding's name and under another's."""
    common = [one for one in _LEGACY if one.prior >= 0]
    for case in chance.sample([case for case in cases if case.part in _DECLARED], 6000):
        (other,) = chance.choices(common, [math.exp(one.prior) for one in common])
        for part, name in ("true header", case.encoding), ("false header", other.name):
            yield case._replace(part=part, weight=1, content_type=f"text/plain; charset={name}")


def assemble() -> list[Case]:
    everything = [*real(), *filter(_is_sound, transcoded(random.Random(0)))]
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
