"""The speed of every interface, as ratios to a rival that is timed in the same run.

No tool sees an input twice, so no cache can answer. With --data, the first table is on real text
from the suites. All else is on generated log lines, whose vocabulary is small.
"""

import argparse
import codecs
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter, process_time

import cchardet
import streams
from peers import PEERS, ours
from suites import read_suites
from workloads import KB, KINDS, MB, content, cut, print_table

import stream_detect as sd

LEGACY_KINDS = ("Western", "Cyrillic", "CJK", "HTML")
#: Size, inputs timed, rival (None for the fastest peer) and the ratio aimed at.
DETECT_TARGETS = [
    (16, 400, "chardet", 20),
    (64, 400, "chardet", 20),
    (256, 400, "chardet", 20),
    (KB, 300, None, 1),
    (4 * KB, 200, None, 2),
    (64 * KB, 76, None, 5),
    (MB, 38, None, 2),
]
DECODER_TARGETS = {"ASCII": 0.25, "UTF-8": 0.7, "Western": 0.4, "Cyrillic": 0.4, "CJK": 0.5}
chance = random.Random(0)


def size_name(size):
    return (
        f"{size // MB} MB" if size >= MB else f"{size // KB} KB" if size % KB == 0 else f"{size} B"
    )


def seconds(call, *arguments):
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


def mean_seconds(tools, inputs):
    """Each tool's mean. They take turns in ten rounds, so that a busy spell slows them all."""
    totals = dict.fromkeys(tools, 0.0)
    for turn in range(10):
        for name, call in tools.items():
            totals[name] += sum(seconds(call, data) for data in inputs[turn::10])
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
        while True:
            data = b"".join(chance.choices(lines, k=3 + size // 40 if size < KB else size // 40))
            data = data[data.find(b" ", chance.randrange(200)) + 1 :][:size]
            data = data.decode(key[0], "ignore").encode(key[0])
            if not data.isascii() and len(data) > size - 4:
                return data


def time_detectors(inputs):
    return mean_seconds({"ours": ours, **PEERS}, inputs)


def ratio(means, rival=None):
    rival = rival or min(PEERS, key=means.get)
    return f"{means[rival] / means['ours']:.1f}x {rival}"


def draw(means_by_size, path):
    from matplotlib import pyplot

    figure, panel = pyplot.subplots(figsize=(8, 3.8), layout="constrained")
    for tool in "ours", *PEERS:
        times = [means[tool] * 1e6 for means in means_by_size.values()]
        panel.loglog(list(means_by_size), times, "o-", label=tool.replace("ours", "stream_detect"))
    panel.set(xlabel="legacy text", ylabel="µs a call")
    panel.set_xticks(list(means_by_size), map(size_name, means_by_size))
    figure.legend(loc="outside right center")
    figure.savefig(path, dpi=90)


def detect(suites, plot=None):
    text = LegacyText(suites)
    # Imports, models and tables are start-up costs, which have a table of their own.
    time_detectors(text.inputs(KB, 200))
    by_size = {size: time_detectors(text.inputs(size, count)) for size, count, *_ in DETECT_TARGETS}
    runs = [(size_name(size), by_size[size], *aim) for size, _, *aim in DETECT_TARGETS]
    if suites:
        runs.append(
            ("real files", time_detectors([case.data for case in suites["files"]]), None, 4)
        )
    rows = [
        [
            name,
            *(f"{mean * 1e6:,.0f}" for mean in means.values()),
            ratio(means, rival),
            f"{target}x",
        ]
        for name, means, rival, target in runs
    ]
    print_table("detect() on legacy text, µs", ["Input", "ours", *PEERS, "Ratio", "Target"], rows)
    if plot:
        draw(by_size, plot)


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
        for size, count in (256, 100), (4 * KB, 30), (64 * KB, 10), (MB, 3):
            row.append(ratio(time_detectors([make(size) for _ in range(count)])))
        rows.append([*row, f"{seconds(ours, make(100 * MB)) * 1e3:,.1f} ms"])
    header = ["Kind", "256 B", "4 KB", "64 KB", "1 MB", "100 MB, our time"]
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


def decoder():
    rows = []
    for kind, writers in KINDS.items():
        row, mixed = [kind], kind == "mixed log"
        for size, total in (1, 20 * KB), (64, 256 * KB), (1460, 2 * MB), (64 * KB, 8 * MB):
            ours_, known = sd.Decoder(mixed=mixed), codecs.getincrementaldecoder(writers[0][1])
            ours_.feed(content(kind, 128 * KB))
            total //= 8 if mixed else 1
            tools = {"ours": ours_.feed, "known": known("replace").decode}
            inputs = [cut(content(kind, total // 2), size) for _ in range(10)]
            means = mean_seconds({n: partial(feed_all, feed) for n, feed in tools.items()}, inputs)
            row.append(f"{means['known'] / means['ours']:.2f}x")
        speed = sum(map(len, inputs[0])) / means["ours"] / 1e6
        rows.append(
            [*row, f"{DECODER_TARGETS[kind]}x" if kind in DECODER_TARGETS else "", f"{speed:,.0f}"]
        )
    header = ["Kind", "1 B chunks", "64 B", "1,460 B", "64 KB", "Target at 64 KB", "MB/s at 64 KB"]
    print_table("Decoder, settled, against the standard decoder told the encoding", header, rows)


def cliffs():
    def decode(chunks):
        decoder = sd.Decoder(mixed=True)
        feed_all(decoder.feed, chunks)
        decoder.close()

    rows = []
    for name in (
        "text that never settles",
        "one endless line",
        "another encoding on every line",
        "invalid bytes throughout",
    ):
        small, large = (streams.cliff(name, size) for size in (100 * KB, 1000 * KB))
        row = [name]
        for call in (
            sd.detect,
            lambda data: decode([data]),
            lambda data: decode(cut(data[: len(data) // 10], 1)),
        ):
            call(small)
            row.append(f"{seconds(call, large) / seconds(call, small):.1f}x")
        rows.append(row)
    header = ["Input", "detect", "Decoder", "Decoder, 1 B chunks"]
    print_table("Time for ten times the input", header, rows)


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
    for encoding, target in ("utf-8", "0.33"), ("cp1251", "1.5"):
        runs = defaultdict(list)
        for tool in ("stream_detect", "chardet") * 9:
            runs[tool].append(run(sys.executable, "-c", _STARTING.format(tool, encoding)).split())
        us, them = (statistics.median(float(time) for time, _ in runs[tool]) for tool in runs)
        memory = f"{int(runs['stream_detect'][0][1]) / KB:.0f} MB"
        rows.append(
            [
                encoding,
                f"{us * 1e3:.0f} ms",
                f"{them * 1e3:.0f} ms",
                f"{us / them:.2f}",
                target,
                memory,
            ]
        )
    header = ["First input", "ours", "chardet", "Our share", "At most", "Resident"]
    print_table("Import and a first detect()", header, rows)


def command_line():
    command, rows = (sys.executable, "-m", "stream_detect"), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for kind in "UTF-8", "Cyrillic", "CJK":
            for size in 4 * KB, 100 * MB:
                path.write_bytes(content(kind, size))
                calls = [
                    (*command, "detect", path),
                    (sys.executable, "-m", "chardet", path),
                    (*command, "cat", path),
                    ("iconv", "-f", KINDS[kind][0][1], "-t", "utf-8", path),
                ]
                times = [min(seconds(run, *call) for _ in range(3)) for call in calls]
                rows.append([kind, size_name(size), *(f"{time * 1e3:,.0f}" for time in times)])
    header = ["Kind", "Size", "detect", "chardet", "cat", "iconv, told the encoding"]
    print_table("Whole commands, ms", header, rows)


def async_streams():
    subprocess.run([sys.executable, streams.__file__], check=True)


def main():
    others = kinds, prober, decoder, cliffs, start_up, command_line, async_streams
    sections = {section.__name__: section for section in (detect, short_unicode, *others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of the suites")
    parser.add_argument("--plot", type=Path, help="draw detect's time against size into this file")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    args = parser.parse_args()
    suites = args.data and read_suites(args.data)
    sections["detect"] = partial(detect, suites, args.plot)
    sections["short_unicode"] = partial(short_unicode, suites)
    for name in args.only:
        sections[name]()


if __name__ == "__main__":
    main()
