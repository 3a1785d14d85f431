"""Random histories of a folder of logs, followed without threads and by a clock of our own.

Each line that is written must come once, or be covered by a gap; and a gap must be real. For a long
run: `python tests/support/log_model.py FIRST_SEED COUNT`.
"""

import bz2
import gzip
import json
import lzma
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from stream_detect._decoding.engine import NEED_DATA
from stream_detect._errors import GapError
from stream_detect._follow import position
from stream_detect._follow.checkpoints import Batch, Checkpoints
from stream_detect._follow.follower import Follower
from stream_detect._follow.logs import Log, Phase
from stream_detect._follow.options import Options
from stream_detect._follow.patterns import Patterns
from stream_detect._follow.reader import Reader
from stream_detect._loading import preload

COMPRESSORS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lambda b: lzma.compress(b, preset=0),
}
NAMES = {
    "down": "{stem}.log.{n}",
    "extension": "{stem}.{n}.log",
    "up": "{stem}.log.{n}",
    "dated": "{stem}.log-2027{n:04}",
    "log4j2": "{stem}-2027-01-01-{n}.log",
    "olddir": "old/{stem}.log.{n}",
}
SHIFTING = ("down", "extension", "olddir")


class Disk:
    """Sets every file's time itself, so that a seed always gives the same history."""

    def __init__(self, folder):
        self.folder, self.time = folder, 1_600_000_000

    def stamp(self, path):
        self.time += 1
        os.utime(path, (self.time, self.time))

    def write(self, path, data, mode="ab"):
        with open(path, mode) as file:
            file.write(data)
        self.stamp(path)


class Rotator:
    """One log, its writer, and whatever rotates it. Each change yields, for others to see it."""

    def __init__(self, disk, stem, chance):
        self.disk, self.stem, self.chance = disk, stem, chance
        self.path = disk.folder / f"{stem}.log"
        self.naming = chance.choice(list(NAMES))
        self.copies = chance.random() < 0.3
        self.suffix = chance.choice(["", "", *COMPRESSORS])
        self.delays, self.keeps_time = chance.random() < 0.5, chance.random() < 0.5
        self.keep = chance.choice([1, 2, 4, 99, 99])
        self.banner = chance.choice([b"", b"", b"#" * 700 + b"\n"])
        #: Newest first, each as its number and its suffix.
        self.rotations = []
        self.count, self.written, self.removed = 0, [], False
        disk.write(self.path, b"")

    def __repr__(self):
        shown = ("naming", "copies", "suffix", "delays", "keeps_time", "keep")
        return f"{self.stem} {[getattr(self, name) for name in shown]} {len(self.banner)}"

    def name(self, number, suffix):
        return self.disk.folder / (NAMES[self.naming].format(stem=self.stem, n=number) + suffix)

    def lines(self):
        start = len(self.written)
        new = [f"{self.stem} {start + n} журнал" for n in range(self.chance.randint(1, 4))]
        self.written += new
        return "".join(line + self.chance.choice(["\n", "\r\n"]) for line in new).encode()

    def write(self):
        data = self.lines() if self.path.stat().st_size else self.banner + self.lines()
        cut = self.chance.choice([0, self.chance.randrange(len(data))])
        for part in filter(None, [data[:cut], data[cut:]]):
            self.disk.write(self.path, part)
            yield

    def replace(self):
        """As rsync does."""
        if not self.copies and (data := self.path.read_bytes()):
            self.disk.write(draft := self.disk.folder / ".draft", data + self.lines())
            draft.replace(self.path)
            yield

    def rotate(self):
        self.count += 1
        if self.naming in SHIFTING:
            for rotation in reversed(self.rotations):
                self.name(*rotation).rename(self.name(rotation[0] + 1, rotation[1]))
                rotation[0] += 1
        self.rotations.insert(0, [1 if self.naming in SHIFTING else self.count, ""])
        rotated = self.name(*self.rotations[0])
        if self.copies:
            data = self.path.read_bytes()
            for part in data[: len(data) // 2], data[len(data) // 2 :]:
                self.disk.write(rotated, part)
                yield
        else:
            self.path.rename(rotated)
            yield
        self.disk.write(self.path, b"", "wb")
        yield
        if not self.copies and rotated.stat().st_size and self.chance.random() < 0.3:
            self.disk.write(rotated, self.lines())
            yield
        if self.suffix and len(self.rotations) > self.delays:
            yield from self.compress(self.rotations[self.delays])
        while len(self.rotations) > self.keep:
            self.name(*self.rotations.pop()).unlink()
            self.removed = True
            yield

    def compress(self, rotation):
        plain, packed = self.name(*rotation), self.name(rotation[0], self.suffix)
        data = COMPRESSORS[self.suffix](plain.read_bytes())
        for part in data[:20], data[20:]:
            self.disk.write(packed, part)
            yield
        if self.keeps_time:
            shutil.copystat(plain, packed)
        plain.unlink()
        rotation[1] = self.suffix
        yield


class Consumer:
    """What `tail` or `follow` does, but with the watcher's part played by `watch`."""

    def __init__(self, folder, is_tail):
        self.folder, self.is_tail = folder, is_tail
        self.now, self.saved, self.follower = 1.0, None, None
        self.lines, self.gaps = [], []

    def start(self):
        options = Options(encoding="utf-8")
        self.checkpoints = None if self.is_tail else Checkpoints(str(self.folder / "state"))
        if self.is_tail:
            what = self.log = Log(str(self.folder / "a.log"), "a.log", "old/*")
            if self.saved:
                self.log.restore(position.load(json.loads(self.saved)))
            else:
                self.log.phase = Phase.FRESH
        else:
            what = Patterns([str(self.folder / "*.log")])
        self.follower = Follower(
            what, rotations="old/*", checkpoints=self.checkpoints, clock=lambda: self.now
        )
        self.follower._open_files._limit = self.most_open
        self.reader, self.waiting = Reader(self.follower, options, lambda: self.now), []
        self.follower.start()
        self.note_saved()
        self.seen = self.look()

    def stop(self):
        if self.checkpoints:
            self.checkpoints.confirm()
        self.follower.close()
        self.note_saved()
        self.follower = None

    def kill(self):
        """The place that was saved at the start stands, so what came since will come again."""
        state = self.folder / "state"
        self.follower.close()
        self.follower = None
        if self.checkpoints:
            state.write_bytes(self.saved)
        del self.lines[self.lines_saved :], self.gaps[self.gaps_saved :]

    def note_saved(self):
        if self.checkpoints:
            self.saved = (self.folder / "state").read_bytes()
        else:
            self.saved = json.dumps(self.reader.position(self.log, len(self.waiting)))
        self.lines_saved, self.gaps_saved = len(self.lines), len(self.gaps)

    def look(self):
        paths = [*self.folder.iterdir(), *(self.folder / "old").iterdir()]
        return {str(path): ((status := path.stat()).st_ino, status.st_mtime_ns) for path in paths}

    def watch(self, seconds=0.01):
        self.now += seconds
        if self.follower:
            old, new = self.seen, self.look()
            moved = {p for p in old | new if old.get(p, [0])[0] != new.get(p, [0])[0]}
            self.follower.notice(moved, {p for p in new if p in old and old[p] != new[p]} - moved)
            self.follower.tick()
            self.seen = new

    def take(self, count):
        while count and (self.waiting or self.refill()):
            self.lines.append(self.waiting.pop().text)
            count -= 1

    def refill(self):
        if self.checkpoints:
            self.checkpoints.confirm()
        while True:
            try:
                event = self.reader.next_event()
            except GapError as gap:
                self.gaps.append(Path(gap.path).stem)
                continue
            if isinstance(event, list):
                file = self.reader.current
                records = file.records()
                self.waiting = records[::-1]
                if self.checkpoints:
                    self.checkpoints.lend(Batch.of(file, self.waiting))
                return True
            if event is NEED_DATA:
                if not self.follower.has_work:
                    return False
                self.follower.read()

    def catch_up(self):
        for _ in range(8):
            self.watch(1.1)
            self.take(10**6)


def check(seed, folder, steps=60, trace=lambda *_, **__: None):
    """Returns how many lines came, and how many gaps."""
    preload()
    chance, disk = random.Random(seed), Disk(folder)
    (folder / "old").mkdir()
    consumer = Consumer(folder, is_tail=chance.random() < 0.5)
    rotators = [Rotator(disk, stem, chance) for stem in ("a" if consumer.is_tail else "ab")]
    trace("tail" if consumer.is_tail else "follow", rotators)
    # A file that was empty at a stop leaves nothing to miss it by, unless it had a predecessor.
    for rotator in rotators:
        list(rotator.write())
    alertness = chance.choice([1, 1, 0.5, 0.1])
    #: Logs that lost a file while nobody was watching.
    unwatched = set()
    consumer.most_open = chance.choice([1000, 1000, 1000, 2])
    consumer.start()
    for _ in range(steps):
        rotator = chance.choice(rotators)
        action = chance.choice(["write"] * 4 + ["rotate"] * 3 + ["replace", "read", "read", "wait"])
        trace(action, rotator.stem)
        if action == "wait":
            consumer.watch(chance.choice([0.3, 2, 6]))
        for _ in getattr(rotator, action, lambda: [None])():
            if chance.random() < 0.04:
                trace("stop" if consumer.follower else "start")
                if consumer.follower:
                    chance.choice([consumer.stop, consumer.stop, consumer.kill])()
                else:
                    consumer.start()
                unwatched.update(each.stem for each in rotators if each.removed)
            if chance.random() < alertness:
                consumer.watch()
            if consumer.follower and (action == "read" or chance.random() < 0.05):
                consumer.take(chance.choice([1, 3, 100]))
            is_holding_all = consumer.follower and alertness == 1 and consumer.most_open > 2
            if rotator.removed and not is_holding_all:
                unwatched.add(rotator.stem)
            trace(consumer=consumer)
    if not consumer.follower:
        consumer.start()
    consumer.catch_up()
    consumer.stop()

    counts = Counter(line for line in consumer.lines if not line.startswith("#"))
    # A gap can cut a line short.
    strange = counts.keys() - {line for rotator in rotators for line in rotator.written}
    assert len(strange) <= len(consumer.gaps), f"invented {strange}"
    assert not [line for line, count in counts.items() if count > 1], "repeated"
    for rotator in rotators:
        missing = [line for line in rotator.written if line not in counts]
        if rotator.stem not in unwatched:
            assert not missing, f"{rotator} lost {missing}"
            assert rotator.stem not in consumer.gaps, f"{rotator} has a false gap"
        assert not missing or rotator.stem in consumer.gaps, f"{rotator} silently lost {missing}"
    return len(counts), len(consumer.gaps)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    lines = gaps = failures = 0
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                new_lines, new_gaps = check(seed, Path(folder))
                lines, gaps = lines + new_lines, gaps + new_gaps
            except AssertionError as error:
                failures += 1
                print(f"seed {seed}: {error}"[:160])
    print(f"{count} histories, {lines} lines, {gaps} gaps, {failures} failures")
    sys.exit(bool(failures))
