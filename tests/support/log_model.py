"""Random histories of a folder of logs, and what a follower must make of them.

Each line that is written must come once, or be covered by a gap; and a gap must be real. A line may
come again after a crash, but only with the same `file_id` and offset. All that the model knows of
the follower is `Shipper`. For a long run: `python tests/support/log_model.py FIRST_SEED COUNT`.
"""

import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from log_shipper import Shipper
from log_support import COMPRESSORS

NAMES = {
    "down": "{stem}.log.{n}",
    "start 2": "{stem}.log.{n}",
    "extension": "{stem}.{n}.log",
    "olddir": "old/{stem}.log.{n}",
    "up": "{stem}.log.{n}",
    "dated": "{stem}.log-2027{n:04}",
    "log4j2": "{stem}-2027-01-01-{n}.log",
    "log4j2 counting": "{stem}-{n}.log",
    "svlogd": "old/@40000000{n:08x}.s",
}
#: In these the newest rotation has this number, and the others are renamed to make room for it.
FIRST_NUMBERS = {"down": 1, "start 2": 2, "extension": 1, "olddir": 1}
ACTIONS = {
    "write": 8,
    "rotate": 6,
    "read": 4,
    "wait": 2,
    "replace": 1,
    "touch": 1,
    "compress_an_old_one": 1,
    "set_clock_back": 0.3,
    "write_next_door": 1,
}


class Disk:
    """Sets every file's time itself, so that a seed always gives the same history."""

    def __init__(self, folder):
        self.folder, self.time = folder, 4_000_000_000

    def stamp(self, path):
        self.time += 1
        os.utime(path, (self.time, self.time))

    def write(self, path, data, mode="ab"):
        with open(path, mode) as file:
            file.write(data)
        self.stamp(path)


class Rotator:
    """One log, its writer, and whatever rotates it. Each change yields, for others to see it."""

    def __init__(self, disk, stem, chance, namings):
        self.disk, self.stem, self.chance = disk, stem, chance
        self.path = disk.folder / f"{stem}.log"
        self.naming = chance.choice(namings)
        self.copies = chance.random() < 0.3 and self.naming != "svlogd"
        self.suffix = chance.choice(["", "", "", *COMPRESSORS]) * (self.naming != "svlogd")
        self.delays, self.keeps_time = chance.random() < 0.5, chance.random() < 0.5
        self.keep = chance.choice([1, 2, 4, 99, 99])
        self.banner = chance.choice([b"", b"", b"#" * 700 + b"\n", b"#" * 1500 + b"\n"])
        self.ending = chance.choice(["ж", "журнал", "." * 100])
        #: Newest first, each as its number and its suffix.
        self.rotations = []
        self.count, self.written, self.removed = 0, [], False
        #: The lines of another writer, whose log is named somewhat like a rotation.
        self.next_door = []
        disk.write(self.path, b"")

    def __repr__(self):
        shown = ("naming", "copies", "suffix", "delays", "keeps_time", "keep")
        return f"{self.stem} {[getattr(self, name) for name in shown]} {len(self.banner)}"

    def name(self, number, suffix):
        return self.disk.folder / (NAMES[self.naming].format(stem=self.stem, n=number) + suffix)

    def lines(self):
        start, count = len(self.written), self.chance.randint(1, 4)
        new = [f"{self.stem} {start + n} {self.ending}" for n in range(count)]
        self.written += new
        return "".join(line + self.chance.choice(["\n", "\r\n"]) for line in new).encode()

    def write(self):
        data = self.lines()
        cut = self.chance.choice([0, self.chance.randrange(len(data))])
        # A file cannot be told from any other until it has something of its own.
        if not self.path.stat().st_size:
            cut = cut and len(self.banner) + max(cut, 8)
            data = self.banner + data
        for part in filter(None, [data[:cut], data[cut:]]):
            self.disk.write(self.path, part)
            yield

    def write_next_door(self):
        if self.naming not in ("log4j2 counting", "extension"):
            self.next_door.append(line := f"{self.stem} next door {len(self.next_door)}")
            self.disk.write(self.disk.folder / f"{self.stem}-7.log", f"{line}\n".encode())
            yield

    def replace(self):
        """As rsync does."""
        if not self.copies and (data := self.path.read_bytes()):
            self.disk.write(draft := self.disk.folder / ".draft", data + self.lines())
            draft.replace(self.path)
            yield

    def touch(self):
        if self.rotations:
            self.disk.stamp(self.name(*self.chance.choice(self.rotations)))
            yield

    def compress_an_old_one(self):
        plain = [rotation for rotation in self.rotations[1:] if not rotation[1]]
        if plain and self.naming != "svlogd":
            yield from self.compress(self.chance.choice(plain), ".gz", keeps_time=False)

    def set_clock_back(self):
        self.disk.time -= 3600
        yield

    def rotate(self):
        self.count += 1
        if self.naming in FIRST_NUMBERS:
            for rotation in reversed(self.rotations):
                self.name(*rotation).rename(self.name(rotation[0] + 1, rotation[1]))
                rotation[0] += 1
        self.rotations.insert(0, [FIRST_NUMBERS.get(self.naming, self.count), ""])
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
            yield self.chance.choice([0, 10])
            self.disk.write(rotated, self.lines())
            yield
        if self.suffix and len(self.rotations) > self.delays and not self.rotations[self.delays][1]:
            yield from self.compress(self.rotations[self.delays], self.suffix, self.keeps_time)
        while len(self.rotations) > self.keep:
            self.name(*self.rotations.pop()).unlink()
            self.removed = True
            yield

    def compress(self, rotation, suffix, keeps_time):
        plain, packed = self.name(*rotation), self.name(rotation[0], suffix)
        data = COMPRESSORS[suffix](plain.read_bytes())
        for part in data[:20], data[20:]:
            self.disk.write(packed, part)
            yield
        if keeps_time:
            shutil.copystat(plain, packed)
        plain.unlink()
        rotation[1] = suffix
        yield


def check(seed, folder, steps=60, trace=lambda *_: None):
    """Returns how many lines came, and how many gaps."""
    chance, disk = random.Random(seed), Disk(folder)
    (folder / "old").mkdir()
    pattern = chance.choice(["a.log", "*.log"])
    rotators = [Rotator(disk, "a", chance, list(NAMES))]
    if pattern == "*.log":
        rotators.append(Rotator(disk, "b", chance, [name for name in NAMES if name != "svlogd"]))
    # A file that was empty at a stop leaves nothing to miss it by, unless it had a predecessor.
    for rotator in rotators:
        list(rotator.write())
    alertness = chance.choice([1, 1, 0.5, 0.1])
    settings = {"is_notified": chance.random() < 0.8, "most_open": chance.choice([999, 999, 2, 0])}
    trace(pattern, rotators, alertness, settings)
    with Shipper(folder, pattern, rotations="old/*", **settings) as shipper:
        can_hold_all = alertness == 1 and shipper.watcher.source and shipper.most_open > 2
        #: Logs that lost a file while nobody was holding it.
        unwatched = set()
        shipper.start()
        for _ in range(steps):
            rotator = chance.choice(rotators)
            [action] = chance.choices(list(ACTIONS), list(ACTIONS.values()))
            trace(action, rotator.stem)
            if action == "wait":
                shipper.watch(chance.choice([0.3, 2, 6]))
            for pause in getattr(rotator, action, lambda: [None])():
                if chance.random() < 0.04:
                    stop = chance.choice([shipper.stop, shipper.stop, shipper.kill])
                    (change := stop if shipper.feed else shipper.start)()
                    trace(change.__name__)
                    unwatched.update(each.stem for each in rotators if each.removed)
                if chance.random() < alertness:
                    # The second thread of the watcher may lag behind the first.
                    shipper.notice() if chance.random() < 0.2 else shipper.watch()
                if pause and shipper.feed:
                    shipper.catch_up(pause)
                if shipper.feed and (action == "read" or chance.random() < 0.05):
                    shipper.take(chance.choice([1, 3, 100]))
                    if chance.random() < 0.7:
                        shipper.commit()
                if rotator.removed and not (shipper.feed and can_hold_all):
                    unwatched.add(rotator.stem)
                trace(shipper)
        if not shipper.feed:
            shipper.start()
        shipper.catch_up()
        trace(shipper)
    return judge(shipper, rotators, unwatched)


def judge(shipper, rotators, unwatched):
    sink = {}
    for line in shipper.lines:
        first = sink.setdefault((line.file_id, line.offset), line.text)
        assert first.startswith(line.text) or line.text.startswith(first), "two lines, one key"
    counts = Counter(text for text in sink.values() if not text.startswith("#"))
    assert not (repeated := [text for text in counts if counts[text] > 1]), f"repeated {repeated}"
    gaps = {Path(gap.path).name[0] for gap in shipper.gaps}
    expected = {rotator: [*rotator.written] for rotator in rotators}
    if not shipper.is_tail:
        expected = {rotator: rotator.written + rotator.next_door for rotator in rotators}
    # A gap can cut a line short.
    strange = counts.keys() - {line for lines in expected.values() for line in lines}
    assert len(strange) <= len(shipper.gaps), f"invented {strange}"
    for rotator, lines in expected.items():
        missing = [line[:20] for line in lines if line not in counts]
        if rotator.stem not in unwatched:
            assert not missing, f"{rotator} lost {missing}"
            assert rotator.stem not in gaps, f"{rotator} has a false gap"
        assert not missing or rotator.stem in gaps, f"{rotator} silently lost {missing}"
    return len(counts), len(shipper.gaps)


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
