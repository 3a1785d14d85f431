"""The Decoder on logs: its speed beside the usual glue, its slowest inputs, and its memory.

    python benchmarks/logs.py [--data DIR] [--only speed worst memory recovery]

With DIR, the lines are real sentences from `snippets.jsonl`.
"""

import argparse
import gc
import random
import time
import tracemalloc
from collections import defaultdict
from functools import partial
from itertools import permutations
from pathlib import Path

from peers import glue_line
from suites import read_jsonl
from workloads import KB, SENTENCES, cut, print_table

import stream_detect as sd
from stream_detect._decoding.engine import Engine, Event

LINE_BYTES = 100
WRITERS = {
    "cp1251": [("ru", "cp1251")],
    "cp1252": [("fr", "cp1252")],
    "cp932": [("ja", "cp932")],
    "cp1251, cp932": [("ru", "cp1251"), ("ja", "cp932")],
    "cp1252, cp1251": [("fr", "cp1252"), ("ru", "cp1251")],
    "UTF-8, cp1251": [("ru", "utf-8"), ("ru", "cp1251")],
    "UTF-8, cp1252, cp932": [("ru", "utf-8"), ("fr", "cp1252"), ("ja", "cp932")],
    "cp1250, cp1251, GBK": [("pl", "cp1250"), ("ru", "cp1251"), ("zh", "gbk")],
}
PAIRED = [
    *(
        ("fr", "cp1252"),
        ("fr", "cp850"),
        ("fr", "mac-roman"),
        ("pl", "cp1250"),
        ("pl", "iso8859-2"),
    ),
    *(
        ("ru", "cp1251"),
        ("ru", "koi8-r"),
        ("ru", "cp866"),
        ("ru", "mac-cyrillic"),
        ("el", "cp1253"),
    ),
    *(("ja", "cp932"), ("ja", "euc_jp"), ("zh", "gbk"), ("ko", "cp949")),
]
FIRST_LINES = {
    "After ASCII": b"The log starts here.\n",
    "After UTF-8": "Le journal est créé à l’été.\n".encode(),
    "After cp1251": "Журнал начинается здесь, и каждая его строка написана по-русски.\n".encode(
        "cp1251"
    ),
}
#: Each is repeated after one of those.
HOSTILE = {
    "E9 0A": b"\xe9\n",
    "FF": b"\xff",
    "UTF-8 and legacy, a letter a line": b"\xc3\xa9\n\xe9\n",
    "UTF-8 and legacy, a letter a word": b"a\xc3\xa9 a\xe9 ",
    "cut characters": b"\xc3\xa9\xc3\n",
    "a BOM a line": b"\xef\xbb\xbfa\n",
    "a NUL a line": b"ab\0\n",
    "UTF-16 and ASCII, a word a line": "ab\r\n".encode("utf-16-le") + b"cd\r\n",
    "UTF-16 out of step": "ab\r\n".encode("utf-16-le") + b"c",
    "escapes": b'\x1b$B$"$$\x1b(B\n\xe9\n',
    "near escapes": b"~{\x1b$",
    "damaged cp932": "日本語".encode("cp932") + b"\xfc\xfc\x81\n",
}


def read_words(data: Path | None) -> dict[str, list[str]]:
    """Running text in each language, as words."""
    if not data:
        chance = random.Random(0)
        return {tag: chance.choices(text.split(), k=9000) for tag, text in SENTENCES.items()}
    words = defaultdict(list)
    for case in read_jsonl(data / "snippets.jsonl"):
        if case["suite"] == "web-1024" and case["language"] != "zh-Hant":
            words[case["language"].removesuffix("-Hans")] += case["text"].split()
    return words


def log_lines(words, language, encoding, count, chance):
    """(text, bytes) for lines that each have a high byte."""
    text, lines = " ".join(words[language]), []
    while len(lines) < count:
        start = text.find(" ", chance.randrange(len(text) - 2 * LINE_BYTES)) + 1
        message = text[start : start + LINE_BYTES].encode(encoding, "ignore")[: LINE_BYTES - 26]
        line = f"2026-03-{chance.randrange(10, 29)} 12:{chance.randrange(10, 60)}:07 INFO "
        line += message.decode(encoding, "ignore") + "\n"
        if not line.isascii():
            lines.append((line, line.encode(encoding)))
    return lines


def glue_chunks(chunks):
    texts, rest = [], b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        texts += map(glue_line, lines)
    return "\n".join([*texts, glue_line(rest)])


def glue_lines(lines):
    return "".join(map(glue_line, lines))


def ours(chunks, flush=False):
    decoder = sd.Decoder()
    if flush:
        return "".join(decoder.feed(chunk) + decoder.flush() for chunk in chunks) + decoder.close()
    return "".join(map(decoder.feed, chunks)) + decoder.close()


def race(*runs, repeats=3):
    """The least time that each takes, in turns, and what it returns."""
    times, results = [float("inf")] * len(runs), [None] * len(runs)
    for _ in range(repeats):
        for index, run in enumerate(runs):
            start = time.process_time()
            results[index] = run()
            times[index] = min(times[index], time.process_time() - start)
    return times, results


def wrong_lines(text, lines):
    return [got != line[:-1] for got, (line, _) in zip(text.split("\n"), lines, strict=False)]


def speed(words, count=10_000):
    for name, writers in WRITERS.items():
        chance = random.Random(1)
        lines = [line for writer in writers for line in log_lines(words, *writer, count, chance)]
        lines = chance.sample(lines, count)
        one_by_one = [data for _, data in lines]
        size = sum(map(len, one_by_one))
        row = [name]
        for chunks, glue in (
            (cut(b"".join(one_by_one), 64 * KB), glue_chunks),
            (cut(b"".join(one_by_one), 1460), glue_chunks),
            (one_by_one, glue_lines),
        ):
            (time_ours, time_glue), texts = race(partial(ours, chunks), partial(glue, chunks))
            row.append(f"{size / time_ours / 1e6:.0f} MB/s, {time_glue / time_ours:.1f}x")
        yield [*row, *(sum(wrong_lines(text, lines)) for text in texts)]


def worst(size=96 * KB):
    chance = random.Random(2)
    inputs = {name: unit * (size // len(unit)) for name, unit in HOSTILE.items()}
    inputs["random bytes"] = chance.randbytes(size)
    inputs["random letters, two a line"] = bytes(
        chance.randrange(160, 256) if index % 3 else 10 for index in range(size)
    )
    inputs["random letters, no line end"] = bytes(chance.choices(range(128, 256), k=size))
    for name, body in inputs.items():
        row = [name]
        for first in FIRST_LINES.values():
            chunks = cut(first + body, 64 * KB)
            (seconds,), _ = race(partial(ours, chunks), repeats=1)
            row.append(f"{len(body) / seconds / 1e6:.2f} MB/s, {longest_step(chunks) * 1e3:.1f} ms")
        yield row


def longest_step(chunks):
    engine, longest = Engine(), 0.0
    for chunk in chunks:
        engine.receive(chunk)
    engine.end()
    event = None
    while event is not Event.END:
        start = time.thread_time()
        event = engine.next_event()
        longest = max(longest, time.thread_time() - start)
    return longest


def recovery(words):
    """After lines in one encoding, the number of the last wrong line in another."""
    for first_count in 1, 200:
        lasts = {}
        for before, after in permutations(PAIRED, 2):
            chance = random.Random(3)
            start = log_lines(words, *before, first_count, chance)
            lines = start + log_lines(words, *after, 300, chance)
            wrong = wrong_lines(ours([data for _, data in lines], flush=True), lines)[first_count:]
            lasts[before[1], after[1]] = max(
                (n for n, bad in enumerate(wrong, 1) if bad), default=0
            )
        slowest = max(lasts, key=lasts.get)
        late = sum(last > 30 for last in lasts.values())
        yield first_count, len(lasts), late, f"{lasts[slowest]}, {' to '.join(slowest)}"


def memory(words, count=100):
    """What a Decoder keeps, without the tables that all of them share."""

    def decoder_after(lines):
        decoder = sd.Decoder()
        for _, data in lines:
            decoder.feed(data)
        decoder.flush()
        return decoder

    for met in 1, 3, len(PAIRED):
        chance = random.Random(4)
        writers = chance.sample(PAIRED, met)
        lines = [line for writer in writers for line in log_lines(words, *writer, 20, chance)]
        # The first one fills the shared tables.
        decoder_after(lines)
        tracemalloc.start()
        decoders = [decoder_after(lines) for _ in range(count)]
        gc.collect()
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        yield met, f"{size / len(decoders) / KB:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parts = "speed", "worst", "memory", "recovery"
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    words = read_words(arguments.data)
    sd.preload()
    if "speed" in arguments.only:
        header = "Writers", "64 KB chunks", "1,460 B chunks", "A line a call", "Wrong", "Glue wrong"
        print_table("Logs of 100-byte lines, against the glue", header, speed(words))
    if "worst" in arguments.only:
        header = "Input", *FIRST_LINES
        print_table("Hostile input: speed, and the longest step", header, worst())
    if "memory" in arguments.only:
        print_table("The memory of a stream", ("Encodings met", "KB"), memory(words))
    if "recovery" in arguments.only:
        header = "Lines before", "Pairs", "Wrong after line 30", "Last wrong line"
        print_table("Recovery after a change of encoding", header, recovery(words))


if __name__ == "__main__":
    main()
