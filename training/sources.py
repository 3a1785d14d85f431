"""The Debian packages that the model is trained on, and how their text is read."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from training import debian
from training.languages import LANGUAGES

#: Source code, manuals and drawings, all under permissive terms or the MPL. NOTICE credits them.
FILES = """
    bpytop fzf golang-1.19-src golang-github-jedib0t-go-pretty-dev librust-tui-dev libx11-data
    neofetch nodejs-doc python3-django python3-fake-factory python3-prettytable python3-rich
    python3-sympy python3-tabulate python3-textual python3.11-doc rust-src xkb-data
""".split()  # noqa: SIM905
_HELP = "cs da de el es fi fr hu it ja ko nl pl pt-br ru sl sv tr zh-cn zh-tw"
FILES += [f"libreoffice-help-{code}" for code in _HELP.split()]
#: Debian's own files in a package, which may be under other terms than the package's.
_PACKAGING = re.compile(r"changelog\.Debian.*|(NEWS|README)\.Debian.*|copyright")

_LONGEST = 200_000
#: Sphinx puts this after every heading, far more often than any writer uses the sign.
_PERMALINK = ">¶<"
_LOCALE = re.compile(r"/(?:locale|help|man|html|providers/\w+)/([a-z]{2})(?:[_-]([A-Z]\w+))?/")


def language_of(path: Path) -> str:
    """The language that a path names, or else English."""
    if not (match := _LOCALE.search(path.as_posix())):
        # A code of three letters, or a variant such as sr@latin, is none of our languages.
        return "other" if "LC_MESSAGES" in path.parts else "en"
    if match[1] == "zh":
        return "zh-Hant" if match[2] in ("TW", "HK", "Hant") else "zh-Hans"
    return {"dk": "da", "no": "nb"}.get(match[1], match[1])


def texts(package: str) -> Iterator[tuple[Path, str]]:
    """The UTF-8 files of a package that go beyond ASCII."""
    debian.unpack([package], debian.CACHE)
    for path in debian.files(debian.CACHE / package, "**/*"):
        if _PACKAGING.fullmatch(path.name):
            continue
        try:
            data = debian.read(path)
            if not (data.isascii() or 0 in data):
                yield path, data.decode("utf-8-sig")[:_LONGEST].replace(_PERMALINK, "><")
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


def phrases(package: str, path: Path, text: str) -> list[str]:
    """The names, addresses and manuals that add to a language's words."""
    if language_of(path) not in LANGUAGES:
        return []
    if package == "python3-fake-factory":
        found = re.findall(r"""['"]([^'"{}%#\\\n]+)['"]""", text)
    elif package.startswith("libreoffice-help"):
        found = re.findall(r">([^<>&\n]+)<", text)
    elif package == "python3-django" and path.suffix == ".mo":
        found = re.sub(r"%\(\w+\)\w", "", text).split("\n")
    else:
        return []
    return [" ".join(phrase.split()) for phrase in found if not phrase.isascii()]
