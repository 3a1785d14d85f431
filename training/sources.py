"""The Debian packages that the model is trained on, and how their text is read."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from stream_detect._probers.repeats import drop_repeats
from stream_detect._probers.sampler import Sampler
from training import debian
from training.languages import LANGUAGES

#: Source code, manuals and drawings, all under MIT, BSD, Apache, PSF or MPL terms.
FILES = """
    bpytop fzf golang-1.19-src golang-github-jedib0t-go-pretty-dev librust-tui-dev libx11-data
    neofetch nodejs-doc python3-django python3-fake-factory python3-prettytable python3-rich
    python3-sympy python3-tabulate python3-textual python3.11-doc rust-src xkb-data
    libreoffice-help-de libreoffice-help-el libreoffice-help-es libreoffice-help-fr
    libreoffice-help-ja libreoffice-help-ko libreoffice-help-pl libreoffice-help-ru
    libreoffice-help-zh-cn libreoffice-help-zh-tw
""".split()  # noqa: SIM905

_LONGEST = 200_000
_BLOCKS = 12
_LOCALE = re.compile(r"/(?:locale|help|man|html|providers/\w+)/([a-z]{2})(?:[_-]([A-Z]\w+))?/")


def language_of(path: Path) -> str:
    """The language that a path names, or English."""
    if not (match := _LOCALE.search(path.as_posix())):
        return "en"
    if match[1] == "zh":
        return "zh-Hant" if match[2] in ("TW", "HK", "Hant") else "zh-Hans"
    return {"dk": "da", "no": "nb"}.get(match[1], match[1])


def texts(package: str) -> Iterator[tuple[Path, str]]:
    """The UTF-8 files of a package that go beyond ASCII."""
    debian.unpack([package], debian.CACHE)
    for path in debian.files(debian.CACHE / package, "**/*"):
        try:
            data = debian.read(path)
            if not (data.isascii() or 0 in data):
                yield path, data.decode("utf-8-sig")[:_LONGEST]
        except (ValueError, LookupError, OSError):
            continue


def without_boilerplate(files: Iterable[tuple[Path, str]]) -> Iterator[tuple[Path, str]]:
    """Each file without the lines beyond ASCII that an earlier one had."""
    known: set[str] = set()
    for path, text in files:
        lines = [line for line in text.split("\n") if line not in known]
        if new := [line for line in lines if not line.isascii()]:
            known.update(new)
            yield path, "\n".join(lines)


def evidence(text: str, most_blocks: int = _BLOCKS) -> str:
    """What the engine would score, from blocks spread over the whole text."""
    data, blocks = text.encode(), []
    sampler = Sampler()
    for start in range(0, len(data), 4096):
        sampler.add(data[start : start + 4096])
        blocks += iter(sampler.next_block, b"")
    blocks.append(sampler.rest())
    words, samples = {}, []
    for block in blocks[:: len(blocks) // most_blocks + 1]:
        context, rest, _, words = drop_repeats(block, words, keep_first=False)
        samples += (context + rest).split()
    return f" {b' '.join(samples).decode(errors='ignore')} "


def phrases(package: str, path: Path, text: str) -> list[str]:
    """The names, addresses and manuals that add to a language's words."""
    if language_of(path) not in LANGUAGES:
        return []
    if package == "python3-fake-factory":
        found = re.findall(r"""['"]([^'"{}%#\\\n]+)['"]""", text)
    elif package.startswith("libreoffice-help"):
        found = re.findall(r">([^<>&\n]+)<", text)
    else:
        return []
    return [" ".join(phrase.split()) for phrase in found if not phrase.isascii()]
