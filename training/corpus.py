"""Gather the sources into one text file per language, and a sample of real files.

A line of TAG.txt is some text, then optionally a tab and how many times it counts. files.json has
the package, language and evidence of each file.
"""

import argparse
import html
import json
import re
from collections import defaultdict
from pathlib import Path

from training import debian, sources
from training.evidence import evidence
from training.languages import LANGUAGES, OTHER_SCRIPTS
from training.word_lists import word_list

#: Menus and dialogs have a narrow vocabulary, so they count for less than sentences.
INTERFACE_WEIGHT = 0.3
_FONT_WEIGHT = 40
_LINES_A_FILE = 40
_FILES_A_SOURCE = 150

LIBREOFFICE_CODES = {"en": "en_GB", "pa": "pa_IN", "zh-Hans": "zh_CN", "zh-Hant": "zh_TW"}
NATIONAL_CODECS = {"ja": "shift_jis", "ko": "euc_kr", "zh-Hans": "gb2312", "zh-Hant": "big5"}
NOT_IN_LIBREOFFICE = {"fo", "fy", "lb", "mt", "sq", "ur", "yi"}

PLACEHOLDER = re.compile(r"[%$]\(?\w+\)?|<[^>]*>|\([~_]\w\)|[~_]")


def translations(cache: Path, tag: str) -> list[str]:
    if tag in NOT_IN_LIBREOFFICE:
        return []
    package = f"libreoffice-l10n-{LIBREOFFICE_CODES.get(tag, tag).lower().replace('_', '-')}"
    debian.unpack([package], cache)
    paths = debian.files(cache / package, "**/*.mo")
    messages = {message for path in paths for message in debian.translations(path)[0]}
    return sorted({" ".join(PLACEHOLDER.sub("", message).split()) for message in messages})


def font_names(tag: str) -> list[str]:
    """Those that a CJK language writes in its own script. They stand alone in much markup."""
    debian.unpack(["libreoffice-common"], debian.CACHE)
    (settings,) = debian.files(debian.CACHE / "libreoffice-common", "**/main.xcd")
    names = re.findall("[\u3041-\ud7a3]{2,}", html.unescape(settings.read_text("utf-8")))
    codec = NATIONAL_CODECS[tag]
    return sorted({name for name in names if name.encode(codec, "ignore").decode(codec) == name})


def as_files(source: str, tag: str, lines: list[str]) -> list[list[str]]:
    """A sample of the lines, in the form of the rows of files.json."""
    starts = range(0, len(lines), _LINES_A_FILE)
    texts = ["\n".join(lines[start : start + _LINES_A_FILE]) for start in starts]
    texts = [text for text in texts if not text.isascii()]
    sample = texts[:: len(texts) // _FILES_A_SOURCE + 1]
    return [[f"{source} {tag}", tag, evidence(text)] for text in sample]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="Common Voice sentences, as TAG.txt")
    parser.add_argument("corpus", type=Path, help="the folder to write")
    args = parser.parse_args()
    args.corpus.mkdir(parents=True, exist_ok=True)
    sentences = {path.stem: path.read_text("utf-8") for path in args.sentences.glob("*.txt")}
    if not sentences:
        parser.error(f"{args.sentences} holds no .txt files")
    files, phrases = [], defaultdict(set)
    for package in sources.FILES:
        for path, text in sources.without_boilerplate(sources.texts(package)):
            files.append([package, sources.language_of(path), evidence(text)])
            phrases[sources.language_of(path)].update(sources.phrases(package, path, text))
    for tag in LANGUAGES:
        lines = sentences.get(tag, "").replace("\t", " ").split("\n")
        interface = translations(debian.CACHE, tag)
        files += as_files("sentences", tag, lines) + as_files("interface", tag, interface)
        lines += [f"{text}\t{INTERFACE_WEIGHT}" for text in interface + sorted(phrases[tag])]
        lines += [f"{word}\t{count:.4g}" for word, count in word_list(tag).items()]
        if tag in NATIONAL_CODECS:
            lines += [f"{name}\t{_FONT_WEIGHT}" for name in font_names(tag)]
        (args.corpus / f"{tag}.txt").write_text("\n".join(lines), "utf-8")
    for tag in OTHER_SCRIPTS:
        files += as_files("interface", tag, translations(debian.CACHE, tag))
    (args.corpus / "files.json").write_text(json.dumps(files, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    main()
