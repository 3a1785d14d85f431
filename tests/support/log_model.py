"""Random histories of a folder of logs, and what a follower must make of them.

`log_verdict` has the rules. All that the model knows of the follower is `Shipper`. For a long run:
`python tests/support/log_model.py FIRST_SEED COUNT`.
"""

import os
import random
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from log_shipper import Shipper
from log_support import COMPRESSORS, meddling
from log_verdict import File, judge

NAMES = {
    "down": "{stem}.log.{n}",
    "start 2": "{stem}.log.{n}",
    "extension": "{stem}.{n}.log",
    "olddir": "old/{stem}.log.{n}",
    "up": "{stem}.log.{n}",
    "dated": "{stem}.log-202701{n:02}",
    "log4j2": "{stem}-2027-01-01-{n}.log",
    "log4j2 counting": "{stem}-{n}.log",
    "svlogd": "old/@40000000{n:08x}.s",
    "unusual": "{stem}.log.202701{n:02}.old",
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
        #: Whether the files' times still show their order.
        self.is_orderly = True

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
        # A file is found under such names only by its inode, which a copy does not have.
        self.only_renames = self.naming in ("svlogd", "unusual")
        self.copies = chance.random() < 0.3 and not self.only_renames
        self.suffix = chance.choice(["", "", "", *COMPRESSORS]) * (not self.only_renames)
        self.delays, self.keeps_time = chance.random() < 0.5, chance.random() < 0.5
        self.keep = chance.choice([1, 2, 4, 99, 99])
        self.banner = chance.choice([b"", b"", b"#" * 700 + b"\n", b"#" * 1500 + b"\n"])
        self.ending = chance.choice(["ж", "журнал", "." * 100])
        #: Newest first, each as its number and its suffix.
        self.rotations = []
        #: All that have had the log's name, oldest first.
        self.files, self.written = [File()], 0
        #: Another writer's log, which is named somewhat like a rotation.
        self.next_door = File()
        disk.write(self.path, b"")

    def __repr__(self):
        shown = ("naming", "copies", "suffix", "delays", "keeps_time", "keep")
        return f"{self.stem} {[getattr(self, name) for name in shown]} {len(self.banner)}"

    def name(self, number, suffix):
        return self.disk.folder / (NAMES[self.naming].format(stem=self.stem, n=number) + suffix)

    def lines(self, file, *, are_late=False):
        """Makes up some more of the file, and returns their bytes."""
        start = len(file.data)
        for _ in range(self.chance.randint(1, 4)):
            text, self.written = f"{self.stem} {self.written} {self.ending}", self.written + 1
            file.add(text, self.chance.choice(["\n", "\r\n"]), is_late=are_late)
        return file.data[start:]

    def write(self):
        file = self.files[-1]
        is_new, banner = not file.data, b"" if file.data else self.banner
        file.data += banner
        data = self.lines(file)
        cut = self.chance.choice([0, self.chance.randrange(len(data))])
        # A file cannot be told from any other until it has something of its own.
        if is_new:
            cut = cut and len(banner) + max(cut, 8)
        data = banner + data
        for part in filter(None, [data[:cut], data[cut:]]):
            self.disk.write(self.path, part)
            yield

    def write_next_door(self):
        if self.naming not in ("log4j2 counting", "extension"):
            self.disk.write(self.disk.folder / f"{self.stem}-7.log", self.lines(self.next_door))
            yield

    def replace(self):
        """As rsync does."""
        if not self.copies and (data := self.path.read_bytes()):
            self.disk.write(draft := self.disk.folder / ".draft", data + self.lines(self.files[-1]))
            draft.replace(self.path)
            yield

    def touch(self):
        if self.rotations:
            self.disk.is_orderly = False
            self.disk.stamp(self.name(*self.chance.choice(self.rotations)))
            yield

    def compress_an_old_one(self):
        plain = [rotation for rotation in self.rotations[1:] if not rotation[1]]
        if plain and not self.only_renames:
            yield from self.compress(self.chance.choice(plain), ".gz", keeps_time=False)

    def set_clock_back(self):
        self.disk.time, self.disk.is_orderly = self.disk.time - 3600, False
        yield

    def rotate(self):
        if self.naming in FIRST_NUMBERS:
            for rotation in reversed(self.rotations):
                self.name(*rotation).rename(self.name(rotation[0] + 1, rotation[1]))
                rotation[0] += 1
        self.rotations.insert(0, [FIRST_NUMBERS.get(self.naming, len(self.files)), ""])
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
        self.files.append(File())
        yield
        if not self.copies and rotated.stat().st_size and self.chance.random() < 0.3:
            yield self.chance.choice([0, 10])
            self.disk.write(rotated, self.lines(self.files[-2], are_late=True))
            yield
        if self.suffix and len(self.rotations) > self.delays and not self.rotations[self.delays][1]:
            yield from self.compress(self.rotations[self.delays], self.suffix, self.keeps_time)
        while len(self.rotations) > self.keep:
            self.files[-1 - len(self.rotations)].is_removed = True
            self.name(*self.rotations.pop()).unlink()
            yield

    def compress(self, rotation, suffix, keeps_time):
        plain, packed = self.name(*rotation), self.name(rotation[0], suffix)
        data = COMPRESSORS[suffix](plain.read_bytes())
        for part in data[:20], data[20:]:
            self.disk.write(packed, part)
            yield
        if keeps_time:
            shutil.copystat(plain, packed)
        self.disk.is_orderly &= keeps_time
        plain.unlink()
        rotation[1] = suffix
        yield


class History:
    def __init__(self, seed, folder, trace, *, is_recursive):
        """If `is_recursive`, the glob reaches the rotations' folder, and no option names it."""
        self.chance = chance = random.Random(seed)
        self.trace, disk = trace, Disk(folder)
        (folder / "old").mkdir()
        pattern = chance.choice(["a.log", "*.log"])
        self.rotators = [Rotator(disk, "a", chance, ["olddir"] if is_recursive else list(NAMES))]
        if is_recursive:
            pattern = chance.choice(["**/*.log", "**/*.log*"])
        elif pattern == "*.log":
            self.rotators.append(Rotator(disk, "b", chance, [n for n in NAMES if n != "svlogd"]))
            if self.rotators[0].naming == "svlogd":
                # Its names do not say whose they are, so a known one has to remain among them.
                self.rotators[0].keep = 99
        # A file that was empty at a stop leaves nothing to miss it by, unless it had a predecessor.
        for rotator in self.rotators:
            list(rotator.write())
        #: How likely the follower is to get a turn after a change, and a change to strike in one.
        self.alertness, self.haste = chance.choice([1, 1, 0.5, 0.1]), chance.choice([0, 0, 0.05])
        settings = {
            "is_notified": chance.random() < 0.8,
            "most_open": chance.choice([999, 999, 2, 0]),
        }
        rotations = None if is_recursive else "old/*"
        self.shipper = Shipper(folder, pattern, rotations=rotations, **settings)
        trace(pattern, self.rotators, self.alertness, self.haste, settings)

    def run(self, steps):
        chance, shipper = self.chance, self.shipper
        shipper.start()
        for _ in range(steps):
            rotator = chance.choice(self.rotators)
            [action] = chance.choices(list(ACTIONS), list(ACTIONS.values()))
            self.trace(action, rotator.stem)
            if action == "wait":
                shipper.watch(chance.choice([0.3, 2, 6]))
            changes = getattr(rotator, action, lambda: iter([None]))()
            for pause in changes:
                self.note_what_is_held()
                if chance.random() < 0.04:
                    self.stop_or_start()
                if chance.random() < self.alertness:
                    self.give_a_turn(changes)
                if pause and shipper.feed:
                    shipper.catch_up(pause)
                if shipper.feed and (action == "read" or chance.random() < 0.05):
                    shipper.take(chance.choice([1, 3, 100]))
                    if chance.random() < 0.7:
                        shipper.commit()
        if not shipper.feed:
            shipper.start()
        shipper.catch_up()

    def stop_or_start(self):
        shipper = self.shipper
        stop = self.chance.choice([shipper.stop, shipper.stop, shipper.kill])
        (change := stop if shipper.feed else shipper.start)()
        self.trace(change.__name__)
        self.note_what_is_held()

    def give_a_turn(self, changes):
        # The second thread of the watcher may lag behind the first.
        if self.chance.random() < 0.2:
            self.shipper.notice()
            return
        self.shipper.notice()
        # Its own dice, so that the history does not depend on how often the follower looks.
        meddle = partial(self.strike, changes, random.Random(self.chance.random()))
        with meddling(meddle) if self.haste else nullcontext():
            self.shipper.watch()

    def strike(self, changes, chance):
        if chance.random() < self.haste:
            next(changes, None)
            self.trace("struck")
            self.note_what_is_held()
            self.shipper.notice()

    def note_what_is_held(self):
        """A follower that is told of each file in time, and may hold them all, has no excuse."""
        shipper = self.shipper
        is_alert = self.alertness == 1 and shipper.watcher.source and shipper.most_open > 2
        for rotator in self.rotators:
            for file in rotator.files:
                file.was_out_of_reach |= file.is_removed and not (shipper.feed and is_alert)
            self.note_whether_order_shows(rotator)
            if rotator.naming == "log4j2 counting" and not (shipper.feed and is_alert):
                self.note_whether_doubtful_names_show(rotator)
            if rotator.naming == "unusual":
                self.note_whether_names_show(rotator)

    def note_whether_order_shows(self, rotator):
        """Only once the known files may all be gone can the order of the others be in doubt."""
        if not any(file.was_out_of_reach for file in rotator.files):
            return
        # What the glob matches may then be a log of its own, and logs are read in any order.
        is_matched = rotator.name(1, "").match(self.shipper.pattern) or "**" in self.shipper.pattern
        is_matched &= not self.stored(rotator, "styles")
        is_counted = rotator.naming in (*FIRST_NUMBERS, "up", "log4j2 counting")
        has_clue = rotator.disk.is_orderly or self.stored(rotator, "counts_up") is not None
        if is_matched or (is_counted and not has_clue):
            for file in rotator.files:
                file.may_be_out_of_turn = True

    def note_whether_doubtful_names_show(self, rotator):
        """Until a known file has been found under such a name, they look like other logs."""
        is_adrift = any(file.was_out_of_reach for file in rotator.files)
        if is_adrift and not self.stored(rotator, "styles"):
            for file in rotator.files[-1 - len(rotator.rotations) : -1]:
                file.may_be_out_of_turn = file.has_doubtful_name = True

    def note_whether_names_show(self, rotator):
        """Unusual names are learnt from a file that is still there, and first judged by time."""
        is_adrift = any(file.was_out_of_reach for file in rotator.files)
        if (is_adrift or not rotator.disk.is_orderly) and not self.stored(rotator, "styles"):
            for file in rotator.files:
                file.was_out_of_reach = True

    def stored(self, rotator, key):
        return self.shipper.stored_position(rotator.path).get(key)


def check(seed, folder, steps=60, trace=lambda *_: None, *, is_recursive=False):
    """Returns how many lines came, and how many gaps."""
    history = History(seed, folder, trace, is_recursive=is_recursive)
    with history.shipper as shipper:
        history.run(steps)
    for rotator in history.rotators:
        next_door = f"{rotator.stem}-7.log" if rotator.next_door.lines else None
        lines, gaps = defaultdict(list), defaultdict(list)
        for number, line in enumerate(shipper.lines):
            if line.text.startswith(rotator.stem):
                lines[Path(line.path).name == next_door].append((number, line))
        for gap in shipper.gaps:
            if (name := Path(gap.path).name).startswith(rotator.stem):
                gaps[name == next_door].append(gap)
        judge(rotator.files, lines[False], gaps[False])
        judge([] if shipper.is_tail else [rotator.next_door], lines[True], gaps[True])
    return len(shipper.lines), len(shipper.gaps)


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
