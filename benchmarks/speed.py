"""The speed of `detect`, `Prober` and a settled `Decoder`, and the time to start, beside rivals.

    python benchmarks/speed.py [--data DIR] [--only PART ...]

No tool sees an input twice, so no cache can answer. With DIR, `detect`, `short_unicode` and
`decoder` run on real sentences. All else is on generated log lines, whose vocabulary is small.
"""

import argparse
import codecs
import random
import statistics
import subprocess
import sys
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from time import process_time

import cchardet
from peers import PEERS, ours
from suites import read_suites
from workloads import KB, KINDS, MB, content, cut, print_table

import stream_detect as sd

LEGACY_KINDS = ("Western", "Cyrillic", "CJK", "HTML")
#: How many inputs of each size are timed.
DETECT_SIZES = {16: 2000, 64: 2000, 256: 1000, KB: 600, 4 * KB: 300, 64 * KB: 76, MB: 38}
#: The language and the encoding of each kind of settled stream.
SETTLED = {
    "ASCII": ("en", "ascii"),
    "UTF-8": ("ru", "utf-8"),
    "Western": ("fr", "cp1252"),
    "Cyrillic": ("ru", "cp1251"),
    "CJK": ("ja", "cp932"),
    "UTF-16": ("ru", "utf-16-le"),
}
chance = random.Random(0)


def size_name(size):
    return (
        f"{size // MB} MB" if size >= MB else f"{size // KB} KB" if size % KB == 0 else f"{size} B"
    )


def mean_seconds(tools, inputs):
    """Each tool's mean CPU time. They take turns, so that a busy spell slows them all."""
    totals, rounds = dict.fromkeys(tools, 0.0), min(len(inputs), 10)
    for turn in range(rounds):
        batch = inputs[turn::rounds]
        for name, call in tools.items():
            start = process_time()
            for data in batch:
                call(data)
            totals[name] += process_time() - start
    return {name: total / len(inputs) for name, total in totals.items()}


class LegacyText:
    """Makes new inputs, going round the web's languages and encodings."""

    def __init__(self, suites):
        pools = defaultdict(list)
        for case in suites["web-256"] + suites["web-1024"] if suites else ():
            pools[case.encoding, case.language].append(case.data + b"\n")
        for kind in () if suites else LEGACY_KINDS:
            pools[KINDS[kind][0][1], kind] = content(kind, 200 * KB).splitlines(keepends=True)
        self._pools = list(pools.items())

    def inputs(self, size, count):
        return [self._input(size, *self._pools[n % len(self._pools)]) for n in range(count)]

    def _input(self, size, key, lines):
        count = 5 + 2 * size * len(lines) // sum(map(len, lines))
        while True:
            data = b"".join(chance.choices(lines, k=count))
            data = data[data.find(b" ", chance.randrange(200)) + 1 :][:size]
            data = data.decode(key[0], "ignore").encode(key[0])
            if not data.isascii() and len(data) > size - 4:
                return data


def time_detectors(inputs):
    return mean_seconds({"ours": ours, **PEERS}, inputs)


def beside_fastest(means):
    rival = min(PEERS, key=means.get)
    return f"{means[rival] / means['ours']:.1f}x {rival}"


def detect(suites):
    text = LegacyText(suites)
    # Imports, models and tables are start-up costs, which have a table of their own.
    time_detectors(text.inputs(KB, 200))
    runs = {
        size_name(size): time_detectors(text.inputs(size, count))
        for size, count in DETECT_SIZES.items()
    }
    if suites:
        runs["files"] = time_detectors([case.data for case in suites["files"]])
    rows = [
        [
            name,
            *(f"{mean * 1e6:,.1f}" for mean in means.values()),
            f"{means['cchardet'] / means['ours']:.1f}x",
            beside_fastest(means),
        ]
        for name, means in runs.items()
    ]
    header = ["Input", "ours", *PEERS, "Beside cchardet", "Beside the fastest"]
    print_table("detect() on legacy text, µs", header, rows)


def short_unicode(suites):
    """The commonest inputs. A call is too short to time alone, so whole batches are timed."""

    def best_microseconds(call, batches):
        times = []
        for batch in batches:
            start = process_time()
            for data in batch:
                call(data)
            times.append((process_time() - start) / len(batch))
        return min(times) * 1e6

    makers = {f"{kind} log lines": partial(content, kind) for kind in ("ASCII", "UTF-8")}
    if suites:
        texts = [case.text.encode() for case in suites["web-1024"]]
        makers["UTF-8 sentences"] = lambda size: chance.choice(texts) * (1 + size // 512)
    rows = []
    for (name, make), size in product(makers.items(), (256, 4 * KB)):
        batches = [
            [make(size)[:size].decode(errors="ignore").encode() for _ in range(400)]
            for _ in range(5)
        ]
        us, them = (best_microseconds(call, batches) for call in (sd.detect, cchardet.detect))
        rows.append([name, size_name(size), f"{us:.1f}", f"{them:.1f}", f"{them / us:.2f}x"])
    header = ["Input", "Size", "ours", "cchardet", "Ratio"]
    print_table("detect() on short ASCII and UTF-8, µs", header, rows)


def kinds():
    rows = []
    for kind in *KINDS, "binary":
        make = chance.randbytes if kind == "binary" else partial(content, kind)
        row = [kind]
        time_detectors([make(4 * KB) for _ in range(10)])
        for size, count in (256, 100), (4 * KB, 30), (64 * KB, 10), (MB, 3):
            row.append(beside_fastest(time_detectors([make(size) for _ in range(count)])))
        rows.append(row)
    header = ["Kind", "256 B", "4 KB", "64 KB", "1 MB"]
    print_table("detect() by kind, against the fastest peer", header, rows)


def feed_all(feed, chunks):
    for chunk in chunks:
        feed(chunk)


def probe(chunks):
    prober = sd.Prober()
    any(prober.feed(chunk) is not sd.ProbingState.START for chunk in chunks)
    prober.close()


def chardet_probe(chunks):
    from chardet import UniversalDetector

    detector = UniversalDetector()
    any(detector.feed(chunk) or detector.done for chunk in chunks)
    detector.close()


def prober():
    rows = []
    for kind in KINDS:
        row = [kind]
        for size in 1, 64, 1460, 64 * KB:
            inputs = [cut(content(kind, 64 * KB), size) for _ in range(10)]
            means = mean_seconds({"ours": probe, "chardet": chardet_probe}, inputs)
            row.append(f"{means['chardet'] / means['ours']:.1f}x")
        rows.append(row)
    title = "Prober on 64 KB until done, against chardet's UniversalDetector"
    print_table(title, ["Kind", "1 B chunks", "64 B", "1,460 B", "64 KB"], rows)


def running_text(suites, kind, size):
    """About `size` bytes of whole lines."""
    language, encoding = SETTLED[kind]
    if not suites or kind == "ASCII":
        return content(kind, size)
    texts = [case.text + "\n" for case in suites["web-256"] if case.language == language]
    lines = [text.encode(encoding, "ignore") for text in texts]
    return b"".join(chance.choices(lines, k=size * len(lines) // sum(map(len, lines))))


def decoder(suites):
    rows = []
    for kind, (_, encoding) in SETTLED.items():
        row = [encoding]
        for size, total in (64, 64 * KB), (1460, 512 * KB), (64 * KB, 2 * MB):
            settled, told = sd.Decoder(), codecs.getincrementaldecoder(encoding)()
            settled.feed(running_text(suites, kind, 128 * KB))
            tools = {
                "ours": partial(feed_all, settled.feed),
                "told": partial(feed_all, told.decode),
            }
            inputs = [cut(running_text(suites, kind, total), size) for _ in range(10)]
            means = mean_seconds(tools, inputs)
            row.append(f"{means['told'] / means['ours']:.2f}x")
        rows.append([*row, f"{sum(map(len, inputs[0])) / means['ours'] / 1e6:,.0f}"])
    header = ["Encoding", "64 B chunks", "1,460 B", "64 KB", "MB/s at 64 KB"]
    print_table("Decoder, settled, against the standard decoder told the encoding", header, rows)


_STARTING = """
import time
start = time.perf_counter()
import {0}
{0}.detect("Добрый вечер, как ваши дела?".encode("{1}"))
elapsed = time.perf_counter() - start
print(elapsed, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def run(*command):
    return subprocess.run(command, check=True, capture_output=True).stdout


def start_up():
    # Installed packages have their bytecode, and so should a checkout.
    run(sys.executable, "-m", "compileall", "-q", Path(sd.__file__).parent)
    rows = []
    for encoding in "utf-8", "cp1251":
        runs = defaultdict(list)
        for tool in ("stream_detect", "chardet") * 9:
            runs[tool].append(run(sys.executable, "-c", _STARTING.format(tool, encoding)).split())
        us, them = (statistics.median(float(time) for time, _ in runs[tool]) for tool in runs)
        memory = f"{int(runs['stream_detect'][0][1]) / KB:.0f} MB"
        times = (f"{seconds * 1e3:.0f} ms" for seconds in (us, them))
        rows.append([encoding, *times, f"{them / us:.1f}x", memory])
    header = ["First input", "ours", "chardet", "Ratio", "Our resident memory"]
    print_table("Import and a first detect()", header, rows)


def main():
    on_real_text = detect, short_unicode, decoder
    parts = {part.__name__: part for part in (*on_real_text, kinds, prober, start_up)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of the suites")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    suites = args.data and read_suites(args.data)
    for part in map(parts.get, args.only):
        if part in on_real_text:
            part(suites)
        else:
            part()


if __name__ == "__main__":
    main()
