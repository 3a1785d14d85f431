"""Streams made of real files, and how many of their lines a Decoder gets wrong.

`training.fit` minimises those errors, and `benchmarks/accuracy.py` reports them on other files.
In most, each line is flushed as it comes, as in a log that is being followed, so none can wait.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, repeat
from typing import NamedTuple

import stream_detect as sd
from stream_detect._encodings.records import ANSI_AND_OEM

#: The bytes of a line, and its text.
Line = tuple[bytes, str]

#: Lines that are taken from a file on its own, from each file of a mixture, and for a short log.
_ALONE, _IN_MIXTURE, _IN_SHORT_LOG = 120, 50, 12
_MIXTURES = 80
_FALSE_LABELS = "iso-8859-1", "iso-8859-1", "utf-8", "windows-1250", "windows-1251", "gbk"


class Stream(NamedTuple):
    lines: list[Line]
    content_type: str | None = None
    is_flushed: bool = True


def _legacy_lines(data: bytes, encoding: str) -> list[Line]:
    """Those that are not valid UTF-8, if the file is one that we read rightly as a whole.

    What the model cannot read at all is counted among the single inputs.
    """
    name = sd.detect(data).encoding
    if not name or 0 in data or data.decode(name, "replace") != data.decode(encoding):
        return []
    if b"\n".decode(encoding, "replace") != "\n":
        return []
    lines = [
        line + b"\n" for line in data.splitlines() if "\ufffd" in line.decode(errors="replace")
    ]
    return [(line, line.decode(encoding, "replace")) for line in lines[:_ALONE]]


def _interleaved(writers: list[list[Line]], chance: random.Random) -> list[Line]:
    turns = [turn for lines in writers for turn in [iter(lines)] * len(lines)]
    chance.shuffle(turns)
    return [next(turn) for turn in turns]


def _in_utf8(lines: list[Line]) -> list[Line]:
    return [(text.encode(), text) for _, text in lines]


def _cut_short(lines: list[Line], chance: random.Random) -> list[Line]:
    """As UTF-8, with a length limit that cuts a character on one line in five."""
    damaged = []
    for data, text in _in_utf8(lines):
        cuts = [index for index, byte in enumerate(data) if byte >> 6 == 2]
        if len(damaged) > 3 and cuts and chance.random() < 0.2:
            data = data[: chance.choice(cuts)] + b"\n"
            text = data.decode(errors="replace")
        damaged.append((data, text))
    return damaged


def _with_strays(lines: list[Line], chance: random.Random) -> list[Line]:
    """As UTF-8, with a random high byte after a space on one line in ten."""
    damaged = []
    for data, text in _in_utf8(lines):
        if len(damaged) > 3 and b" " in data and chance.random() < 0.1:
            before, _, after = data.rpartition(b" ")
            data = b"%b %c %b" % (before, chance.randrange(128, 256), after)
            text = data.decode(errors="replace")
        damaged.append((data, text))
    return damaged


def _sharing_lines(modern: list[Line], legacy: list[Line]) -> list[Line]:
    """Each line has a field of UTF-8 and a legacy one."""
    return [
        (first[:-1] + b"\t" + second, f"{start[:-1]}\t{end}")
        for (first, start), (second, end) in zip(_in_utf8(modern), legacy, strict=False)
    ]


def _in_two_pages(lines: list[Line], pages: tuple[str, str], chance: random.Random) -> list[Line]:
    """As in a short log that a Windows program and its console both write to."""
    texts = [
        text
        for _, text in lines
        if all(text.encode(page, "ignore").decode(page) == text for page in pages)
    ]
    return [(text.encode(chance.choice(pages)), text) for text in texts[:_IN_SHORT_LOG]]


def assemble(files: Iterable[tuple[bytes, str]]) -> dict[str, list[Stream]]:
    """Suites by name, from the data and the encoding of each file."""
    by_encoding: dict[str, list[list[Line]]] = defaultdict(list)
    for data, encoding in files:
        if lines := _legacy_lines(data, encoding):
            by_encoding[encoding].append(lines)
    everything = [lines for each in by_encoding.values() for lines in each]
    long = {name: [f for f in each if len(f) >= 25] for name, each in by_encoding.items()}
    long = {name: each for name, each in long.items() if len(each) >= 3}

    chance, suites = random.Random(0), defaultdict(list)
    suites["one encoding"] = list(map(Stream, everything))
    for _ in range(_MIXTURES):
        names = chance.sample(list(long), chance.choice((2, 3)))
        writers = [chance.choice(long[name])[:_IN_MIXTURE] for name in names]
        first, second, *_ = writers
        suites["in a row"].append(Stream([line for lines in writers for line in lines]))
        suites["interleaved"].append(Stream(_interleaved(writers, chance)))
        suites["beside UTF-8"].append(Stream(_interleaved([_in_utf8(first), second], chance)))
        suites["cut UTF-8"].append(Stream(_cut_short(first, chance)))
        suites["stray bytes"].append(Stream(_with_strays(first, random.Random(len(second)))))
        suites["two in a line"].append(Stream(_sharing_lines(first[:10], second)))
    mixtures = suites["in a row"] + suites["interleaved"]
    suites["mixed, at once"] = [stream._replace(is_flushed=False) for stream in mixtures]
    for lines in chance.sample(everything, len(everything) // 2):
        header = f"text/plain; charset={chance.choice(_FALSE_LABELS)}"
        suites["false header"].append(Stream(lines[:_IN_MIXTURE], header))
    for pages in ANSI_AND_OEM:
        for lines in by_encoding[pages[0]]:
            if mixed := _in_two_pages(lines, pages, chance):
                suites["two Windows pages"].append(Stream(mixed, is_flushed=False))
    return dict(suites)


def wrong_lines(stream: Stream) -> list[tuple[str, str]]:
    """Each line that comes out wrong, as it should be and as it is."""
    decoder, texts = sd.Decoder(content_type=stream.content_type), []
    with suppress(sd.BinaryDataError):
        for data, _ in stream.lines:
            texts.append(decoder.feed(data) + (decoder.flush() if stream.is_flushed else ""))
    if texts and not stream.is_flushed:
        texts = [f"{text}\n" for text in ("".join(texts) + decoder.close()).split("\n")]
    pairs = zip((text for _, text in stream.lines), chain(texts, repeat("")), strict=False)
    return [(text, read) for text, read in pairs if read != text]
