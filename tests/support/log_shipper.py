"""A consumer of the `Feed`, with no threads and a clock of its own.

It plays the watcher's part itself, so a history decides when each change is noticed.
"""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

import pytest

from stream_detect._follow import storage
from stream_detect._follow.decoding import Lines
from stream_detect._follow.feed import Feed, Host
from stream_detect._follow.files import Fingerprint, descriptor_budget
from stream_detect._follow.options import Options
from stream_detect._follow.paths import Selection
from stream_detect._follow.waits import Timings
from stream_detect._follow.watcher import Inotify

CAN_BE_NOTIFIED = sys.platform == "linux"
needs_events = pytest.mark.skipif(not CAN_BE_NOTIFIED, reason="it takes inotify, and open files")
#: The cost of a poll or a save must not decide when the next one is.
TIMINGS = Timings(poll_share=float("inf"), save_share=float("inf"))


class Watcher:
    """With no `source`, changes are found only by polling."""

    def __init__(self, is_notified):
        self.source = Inotify() if is_notified and CAN_BE_NOTIFIED else None

    def add(self, feed):
        self.events()

    def remove(self, feed):
        pass

    def watch(self, feed, folder):
        if self.source:
            self.source.add(folder)

    def unwatch(self, feed, folder):
        if self.source:
            self.source.remove(folder)

    def events(self):
        return self.source.read() if self.source else []

    def close(self):
        if self.source:
            self.source.close()


class Shipper:
    """Follows `pattern` in `folder`: with a state file if it is a glob, or else as `tail` does."""

    def __init__(self, folder, pattern, *, is_notified=True, most_open=None, exclude=(), **options):
        self.exclude = exclude
        self.folder, self.pattern, self.options = Path(folder), pattern, options
        self.is_tail = "*" not in pattern
        self.most_open = min(descriptor_budget(), 1000 if most_open is None else most_open)
        self.watcher, self.now, self.feed = Watcher(is_notified), 1000.0, None
        #: What has been delivered. Each gap notes how many lines and crashes came before it, and
        #: the fingerprint of its file.
        self.lines, self.gaps, self.crashes = [], [], 0
        self.fingerprints = defaultdict(Fingerprint)
        self.position, self.saved, self.is_noticing = None, (0, 0), False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.feed:
            self.stop()
        self.watcher.close()

    def start(self):
        path, options = (
            str(self.folder / self.pattern),
            Options(**{"encoding": "utf-8"} | self.options),
        )
        options.waits_for_lf = True
        patterns = Selection.literal(path) if self.is_tail else Selection([path], self.exclude, "/")
        state = None if self.is_tail else str(self.folder / "state")
        host = Host(self.watcher, lambda: self.now, lambda: self.most_open, TIMINGS)
        with mock.patch.object(Feed, "host", host):
            self.feed = Feed(patterns, options, state=state)
        if self.is_tail:
            saved = self.position and storage.load(json.loads(self.position))
            self.log = self.feed.keep_to(path, self.pattern, saved)
        self.feed.start()
        self._note_fingerprints()
        self.waiting = []
        self.save_position()

    def stop(self):
        self.commit()
        self.feed.close()
        self.save_position()
        self.feed = None

    def kill(self):
        """Only what had been saved is left. A `tail` forgets its lines since, and `follow` not."""
        state, self.crashes = self.folder / "state", self.crashes + 1
        saved = None if self.is_tail else state.read_bytes()
        self.feed.close()
        self.feed = None
        if self.is_tail:
            del self.lines[self.saved[0] :], self.gaps[self.saved[1] :]
        else:
            state.write_bytes(saved)

    def save_position(self):
        if self.is_tail:
            self.position = json.dumps(storage.dump(storage.position_of(self.log, time.time())))
            self.saved = len(self.lines), len(self.gaps)

    def stored_position(self, path):
        """What a crash would leave."""
        if self.is_tail:
            return json.loads(self.position)
        return json.loads((self.folder / "state").read_bytes())["logs"].get(str(path), {})

    def commit(self):
        if self.lines:
            self.feed.ledger.commit(self.lines[-1])

    def notice(self):
        """Only what the watcher's first thread does: new files are opened."""
        if self.feed and not self.is_noticing:
            self.is_noticing = True
            self.feed.announce(self.watcher.events())
            self.is_noticing = False

    def watch(self, seconds=0.01):
        self.now += seconds
        self.notice()
        if self.feed:
            self.feed.update()
            self._note_fingerprints()

    def take(self, count):
        while count and (self.waiting or self._refill()):
            self.lines.append(self.waiting.pop())
            count -= 1

    def catch_up(self, seconds=8):
        """Returns the text of the lines that come in so many seconds."""
        start = len(self.lines)
        for _ in range(seconds):
            self.watch(1.1)
            self.take(10**9)
        return [line.text for line in self.lines[start:]]

    def _note_fingerprints(self):
        for log in self.feed.follower.catalog.logs.values():
            self.fingerprints.update((file.id, file.fingerprint) for file in log.files)

    def _refill(self):
        feed = self.feed
        while (item := feed.take()) or feed.timeout() <= 0:
            if not item:
                feed.fill()
            elif isinstance(item, Lines):
                self.waiting = feed.ledger.deliver(item)[::-1]
                return True
            else:
                self.gaps.append(item.gap or pytest.fail(repr(item.error)))
                item.gap.before, item.gap.crashes = len(self.lines), self.crashes
                item.gap.fingerprint = self.fingerprints[item.gap.file_id]
                feed.ledger.finish(item)
        return False


def expect(shipper, *lines, gaps=0, seconds=8):
    """These lines come next, and there have been so many gaps in all."""
    if not shipper.feed:
        shipper.start()
    found = shipper.catch_up(seconds), len(shipper.gaps)
    assert found == (list(lines), gaps), f"got {found}"
