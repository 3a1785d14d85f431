"""Check `detect(data, content_type="text/html")` against html5lib's encoding tests.

python benchmarks/html5lib.py --data DIR

DIR, or its `html5lib` subfolder, holds the `.dat` files from the `encoding` folder of
https://github.com/html5lib/html5lib-tests.
"""

import argparse
import re
import sys
from pathlib import Path

import stream_detect as sd
from stream_detect._encodings.labels import resolve_label

CASE = re.compile(rb"#data\n(.*?)\n#encoding\n(\S+)", re.DOTALL)
# This page declares EUC-JP but is stored as UTF-8, and the bytes win.
OVERRULED = {"test-yahoo-jp.dat": "utf-8"}
# A browser's default stands for "nothing is declared", and its UTF-8 strips a BOM.
EQUIVALENT = {"ascii": "cp1252", "utf-8-sig": "utf-8"}


def main() -> None:
    parser = argparse.ArgumentParser(description="Run html5lib's encoding tests.")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    folder = parser.parse_args().data
    paths = sorted([*folder.glob("*.dat"), *folder.glob("html5lib/*.dat")])
    if not paths:
        parser.error(f"no .dat files in {folder}")
    total = failed = 0
    for path in paths:
        for number, (data, label) in enumerate(CASE.findall(path.read_bytes()), 1):
            expected = OVERRULED.get(path.name) or resolve_label(label.decode())
            found = sd.detect(data, content_type="text/html").encoding
            total += 1
            if EQUIVALENT.get(found, found) != expected:
                failed += 1
                print(f"{path.name}, case {number}: {found}, not {expected}: {data[-80:]!r}")
    print(f"{total - failed} of {total} cases pass")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
