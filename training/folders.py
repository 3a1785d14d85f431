"""Fit the prior that `convert` takes from a file's neighbours, on Debian's source packages.

    python -m training.folders

It needs `deb-src` lines in apt's sources, and rewrites `FITTED` in `conversion/neighbours.py`.
`folders.tsv` has the model-labelled encodings of files that are in doubt by themselves; "none"
means that no encoding reads the file rightly. Such files are few, so single lines of the sure
files stand in for more.
"""

import csv
import math
import re
import subprocess
import tarfile
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import stream_detect as sd
from stream_detect._cli.conversion import neighbours
from stream_detect._cli.conversion.neighbours import SURE_ENOUGH, Neighbourhoods, Prior
from stream_detect._detect import rank
from stream_detect._result import SURE
from stream_detect._sync.lookahead import is_legacy
from training.real_files import some_lines

CACHE = Path("build/debian-sources")
LABELS = Path(__file__).with_suffix(".tsv")
#: These have sure files only, or none that could be labelled.
_MORE_PACKAGES = """
    analog atanks br.ispell bulletml cc65 cuyo dsdo eb ifrench libdate-calc-perl
    libunicode-japanese-perl noiz2sa ocamlweb pcal rrootage squidguard swedish xblast-tnt
    yaskkserv yatex
""".split()  # noqa: SIM905
#: So that no large package decides alone.
_LINES_PER_PACKAGE = 40
#: A file is cut into lines only if it has so many high bytes that its answer will do for a label.
_AMPLE = 100
#: The values that are tried for each field of a `Prior`.
_GRID = (
    (3, 10, 20, 30, 50, 100),
    (8, 16, 32, 64),
    (0.5, 1, 2, 4, 8),
    (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3),
)


class Case(NamedTuple):
    is_whole_file: bool
    readings: list[sd.Detection]
    support: list[int]
    total: int
    #: The encoding of the reading that is right, if any is.
    right: str | None


def legacy_files(package: str) -> Iterator[tuple[str, bytes, sd.Detection]]:
    """The files of the package's upstream archive that are all in one legacy encoding."""
    CACHE.mkdir(parents=True, exist_ok=True)
    if not list(CACHE.glob(f"{package}_*")):
        command = ["apt-get", "source", "--download-only", "--tar-only", package]
        subprocess.run(command, cwd=CACHE, check=True)
    archives = [*CACHE.glob(f"{package}_*.orig.tar.*[z2]"), *CACHE.glob(f"{package}_*.tar.*")]
    with tarfile.open(archives[0]) as archive:
        for member in archive:
            data = archive.extractfile(member).read() if member.isfile() else b""
            if data.isascii() or 0 in data[:8000] or not sd.detect(data).encoding:
                continue
            document = sd.read(data)
            encoding = document.result.encoding
            if len(document.encodings) == 1 and is_legacy(encoding) and not document.replacements:
                yield member.name.removeprefix("./").split("/", 1)[-1], data, document.result


def case_of(data: bytes, label: str, around: Counter[str], is_whole_file: bool) -> Case:
    readings = rank(data)
    texts = {data.decode(one.encoding, "replace"): one.encoding for one in readings[::-1]}
    right = None if label == "none" else texts.get(data.decode(label, "replace"))
    support = neighbours.supporters(readings, data, around)
    return Case(is_whole_file, readings, support, around.total(), right)


def cases_in(package: str, labels: dict[tuple[str, str], str]) -> Iterator[Case]:
    files = sorted(legacy_files(package))

    def around(path: str) -> Counter[str]:
        neighbourhoods = Neighbourhoods()
        for other, _, result in files:
            if other != path:
                neighbourhoods.add(f"{package}/{other}", [result.encoding], result.confidence)
        return neighbourhoods.around(f"{package}/{path}")

    for path, data, result in files:
        if result.confidence < SURE_ENOUGH and (package, path) in labels:
            yield case_of(data, labels[package, path], around(path), True)
    lines = {
        line: (path, result)
        for path, data, result in files
        if result.confidence == SURE and len(re.findall(rb"[\x80-\xff]", data)) >= _AMPLE
        for line in some_lines(data)
    }
    doubtful = [line for line in lines if is_in_doubt(line + b"\n")]
    for line in doubtful[:: math.ceil(len(doubtful) / _LINES_PER_PACKAGE) or 1]:
        path, result = lines[line]
        label = labels.get((package, path), result.encoding)
        yield case_of(line + b"\n", label, around(path), False)


def is_in_doubt(data: bytes) -> bool:
    result = sd.detect(data)
    if not is_legacy(result.encoding) or result.confidence >= SURE_ENOUGH:
        return False
    document = sd.read(data)
    return len(document.encodings) == 1 and not document.replacements


def left_and_wrong(cases: list[Case], prior: Prior) -> tuple[int, int]:
    left = wrong = 0
    for _, readings, support, total, right in cases:
        best = neighbours.reweighed(readings, support, total, prior)[0]
        left += best.confidence < SURE_ENOUGH
        wrong += best.confidence >= SURE_ENOUGH and best.encoding != right
    return left, wrong


def main() -> None:
    with LABELS.open(encoding="utf-8") as listing:
        rows = list(csv.DictReader(listing, delimiter="\t"))
    labels = {(row["package"], row["path"]): row["encoding"] for row in rows}
    packages = sorted({*_MORE_PACKAGES, *(package for package, _ in labels)})
    cases = [case for package in packages for case in cases_in(package, labels)]
    kinds = {
        "files": [case for case in cases if case.is_whole_file],
        "lines": [case for case in cases if not case.is_whole_file],
    }
    # Of the priors that settle half of the doubts of each kind, those that err least, and of those
    # the one that settles most.
    halving = [
        prior
        for prior in map(Prior._make, product(*_GRID))
        if all(2 * left_and_wrong(kind, prior)[0] <= len(kind) for kind in kinds.values())
    ]
    fitted = min(halving, key=lambda prior: left_and_wrong(cases, prior)[::-1])
    source = Path(neighbours.__file__)
    text = re.sub(r"(?m)^FITTED = .*", f"FITTED = {fitted!r}", source.read_text("utf-8"))
    source.write_text(text, "utf-8")
    print(f"{fitted}, on {len(packages)} packages")
    for title, part in kinds.items():
        left, wrong = left_and_wrong(part, fitted)
        print(f"of {len(part)} {title} in doubt, {left} are left and {wrong} are read wrongly")


if __name__ == "__main__":
    main()
