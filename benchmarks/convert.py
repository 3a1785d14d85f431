"""The commands, beside what a user would run instead.

    python benchmarks/convert.py --data DIR

Every contender is a process of its own, timed from its start to its exit. The tree holds windows
of real files: half in their legacy encodings, and the rest UTF-8, ASCII and binary.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from suites import read_jsonl

OURS = [sys.executable, "-m", "stream_detect"]
#: Each imports one peer alone, as a user's script would.
PEERS = {
    "cchardet": "from cchardet import detect as d; detect = lambda b: d(b)['encoding']",
    "chardetng": "from chardetng_py import detect as d; detect = lambda b: d(b, allow_utf8=True)",
    "chardet": "from chardet import detect as d; detect = lambda b: d(b)['encoding']",
}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
LABELS = re.compile(rb"""(?i)(?:coding|charset|fenc)\s*[:= ]\s*["']?[-\w.:]+""")
CONVERT_LOOP = """
import os, shutil, sys
source, out = sys.argv[1:]
for folder, _, names in os.walk(source):
    target = out + folder[len(source):]
    os.makedirs(target, exist_ok=True)
    for name in names:
        with open(f"{folder}/{name}", "rb") as file:
            data = file.read()
        try:
            if encoding := detect(data):
                data = data.decode(encoding).encode()
        except (UnicodeError, LookupError):
            continue
        with open(f"{target}/{name}", "wb") as file:
            file.write(data)
"""
#: The same loop, with the care that `convert` takes over each write.
CAREFUL_LOOP = (
    CONVERT_LOOP.replace('{target}/{name}", "wb"', '{target}/.draft", "wb"')
    + """\
        status = os.stat(f"{folder}/{name}")
        os.chown(f"{target}/.draft", status.st_uid, status.st_gid)
        shutil.copystat(f"{folder}/{name}", f"{target}/.draft")
        os.replace(f"{target}/.draft", f"{target}/{name}")
"""
)
CHECK_LOOP = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(f"{folder}/{name}", "rb") as file:
            try:
                file.read().decode("utf-8")
            except UnicodeDecodeError:
                print(f"{folder}/{name}")
"""
DETECT_LOOP = """
import os, sys
path = sys.argv[1]
for name in [f"{f}/{n}" for f, _, names in os.walk(path) for n in names] or [path]:
    with open(name, "rb") as file:
        print(name, detect(file.read()))
"""
CAT = """
import sys
data = open(sys.argv[1], "rb").read()
sys.stdout.buffer.write(data.decode(detect(data), "replace").encode())
"""


def scripts(program, *arguments):
    return {
        name: [sys.executable, "-c", setup + program, *arguments] for name, setup in PEERS.items()
    }


def real_texts(data):
    for row in read_jsonl(data / "wild/manifest.jsonl"):
        raw = (data / "wild" / row["path"]).read_bytes()
        try:
            text = raw.decode(row["encoding"])
            text.encode(row["encoding"])
        except (UnicodeError, LookupError):
            continue
        yield text, row["encoding"]


def plant(tree, texts, count):
    """Write the files, and return what each should become."""
    rng = random.Random(0)
    expected = {}
    for number in range(count):
        text, encoding = rng.choice(texts)
        size = int(2 ** rng.uniform(8, 13))
        start = text.rfind("\n", 0, rng.randrange(max(len(text) - size, 1))) + 1
        text = text[start : start + size].removeprefix("\ufeff")
        kind = rng.choices(["legacy", "utf-8", "ascii", "binary"], [50, 25, 20, 5])[0]
        if kind == "binary":
            old = new = PNG + rng.randbytes(size)
        elif kind == "ascii":
            old = new = text.encode("ascii", "ignore")
        else:
            old, new = text.encode(encoding if kind == "legacy" else kind), text.encode()
        name = f"{number // 100}/{number}"
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(old)
        expected[name] = new
    return expected


def seconds(command):
    """By the clock, and of CPU in the command and its workers."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    # With a timeout, the wait would poll, and round the time up by as much as 50 ms.
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def without_labels(data):
    """We correct declarations and the loops do not, which is counted against neither."""
    return LABELS.sub(b"", data)


def tally(out, expected):
    """How many files came out wrong, and how many were left."""
    wrong = left = 0
    for name, new in expected.items():
        result = (out / name).read_bytes() if (out / name).exists() else None
        if result is None:
            left += 1
        elif result != new and without_labels(result) != without_labels(new):
            wrong += 1
    return wrong, left


def converters(tree, out):
    convert = [*OURS, "convert", tree, "--out", out]
    commands = {"ours": convert, "ours, --jobs 1": [*convert, "--jobs", "1"]}
    commands |= scripts(CONVERT_LOOP, tree, out)
    commands["cchardet, atomic"] = scripts(CAREFUL_LOOP, tree, out)["cchardet"]
    return commands


def compare_convert(folder, expected):
    for command in converters(folder / "tree/0", folder / "warm-up").values():
        seconds(command)
    print(f"convert, {len(expected):,} files")
    print(f"{'':16}{'seconds':>8}{'CPU':>8}{'wrong':>8}{'left':>8}{'our speed':>11}")
    ours = None
    for name in converters("", ""):
        # Each run has a new folder, since ext4 is slow to create files just after deleting many.
        outs = [folder / f"{name} {run}" for run in range(1 if name == "chardet" else 2)]
        wall, cpu = min(seconds(converters(folder / "tree", out)[name]) for out in outs)
        ours = ours or wall
        wrong, left = tally(outs[0], expected)
        print(f"{name:16}{wall:8.2f}{cpu:8.2f}{wrong:8}{left:8}{wall / ours:10.2f}x", flush=True)


def compare_neighbours(folder, data):
    """Each source of whole/ is a tree: as it is, and with every other file cut to one line."""
    rng, rows = random.Random(0), list(read_jsonl(data / "whole/manifest.jsonl"))
    print(f"\n{'whole/, by source':24}{'in doubt':>10}{'settled':>10}{'wrongly':>10}")
    for title, step in ("as it is", len(rows) + 1), ("half cut to a line", 2):
        expected, settled, left = {}, {}, 0
        for number, row in enumerate(rows, 1):
            old = (data / "whole" / row["path"]).read_bytes()
            if number % step == 0:
                old = rng.choice([line for line in old.splitlines(True) if not line.isascii()])
            name = f"{row['source']}/{row['origin']}"
            (folder / title / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / title / name).write_bytes(old)
            expected[name] = old.decode(row["encoding"], "replace").encode()
        for source in {row["source"] for row in rows}:
            command = [*OURS, "convert", "--in-place", "--force", "--json", source]
            output = subprocess.run(command, cwd=folder / title, capture_output=True).stdout
            for record in map(json.loads, output.splitlines()):
                left += record["status"] == "unsure"
                if record["reason"] == "settled by its neighbours":
                    settled[record["path"]] = expected[record["path"]]
        wrong, _ = tally(folder / title, settled)
        print(f"{title:24}{left + len(settled):10}{len(settled):10}{wrong:10}", flush=True)


def compare_check(folder, expected):
    """On what the tree should become, and on ten copies of that."""
    texts = {
        name: without_labels(data) for name, data in expected.items() if not data.startswith(PNG)
    }
    for copy in range(10):
        for name, data in texts.items():
            path = folder / f"utf-8/{copy}/{name}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    print(f"\n{'check, all UTF-8':32}{'seconds':>8}{'CPU':>8}{'our speed':>11}")
    for tree, count in (folder / "utf-8/0", len(texts)), (folder / "utf-8", 10 * len(texts)):
        commands = {
            "ours": [*OURS, "check", tree],
            "ours, --jobs 1": [*OURS, "check", tree, "--jobs", "1"],
            "read and decode": [sys.executable, "-c", CHECK_LOOP, tree],
        }
        subprocess.run(commands["ours"], check=True)
        times = {name: min(seconds(one) for _ in range(3)) for name, one in commands.items()}
        for name, (wall, cpu) in times.items():
            label = f"{count:,} files, {name}"
            print(f"{label:32}{wall:8.2f}{cpu:8.2f}{wall / times['ours'][0]:10.2f}x", flush=True)


def compare(title, commands, repeats):
    times = {name: min(seconds(one)[1] for _ in range(repeats)) for name, one in commands.items()}
    ours = times.pop("ours")
    others = "  ".join(f"{name} {taken / ours:.2f}x" for name, taken in times.items())
    print(f"{title:28}{ours:7.3f} s  {others}", flush=True)


def compare_detect_and_cat(folder, texts):
    print("\nOur CPU time, and our speed beside each (iconv is told the encoding)")
    part = folder / "tree/0"
    compare("detect, 100 files", {"ours": [*OURS, "detect", part], **scripts(DETECT_LOOP, part)}, 2)
    for source, encoding in ("cp1251", "utf-8"), ("cp1251", "cp1251"), ("euc_jp", "euc-jp"):
        data = "".join(text for text, name in texts if name == source).encode(encoding)
        for label, size, repeats in ("4 kB", 4000, 2), ("4 MB", 4 * 10**6, 1):
            path = folder / "file"
            repeated = data * (size // len(data) + 1)
            path.write_bytes(repeated[: repeated.rfind(b"\n", 0, size) + 1])
            detect = {"ours": [*OURS, "detect", path], **scripts(DETECT_LOOP, path)}
            cat = {"ours": [*OURS, "cat", path], **scripts(CAT, path)}
            if shutil.which("iconv"):
                cat["iconv"] = ["iconv", "-f", encoding, "-t", "utf-8", path]
            compare(f"detect, {label} of {encoding}", detect, repeats)
            compare(f"cat, {label} of {encoding}", cat, repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, required=True, help="it holds wild/ and whole/")
    parser.add_argument("--files", type=int, default=10_000)
    arguments = parser.parse_args()
    texts = list(real_texts(arguments.data))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Every contender starts from bytecode, as it would once installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        expected = plant(folder / "tree", texts, arguments.files)
        compare_convert(folder, expected)
        compare_neighbours(folder, arguments.data)
        compare_check(folder, expected)
        compare_detect_and_cat(folder, texts)


if __name__ == "__main__":
    main()
