"""Where each known file has gone, which files are new, and where lines may be missing.

`reconcile` is pure: it does no I/O and changes nothing. The same function serves a first start, a
restart and a running follower. It goes in three steps:

1. Rank each pair of a known file and an entry by one tuple of evidence, and take the best pairs.
2. Judge the entries that are left. Each is a new log, an unread rotation, a copy, or not ours.
3. Judge the known files that are left. One that stays missing is given up, and may be a gap.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stream_detect._follow.evidence import (
    HEIR,
    SITUATIONS,
    Content,
    Entry,
    Listing,
    Lookalike,
    age,
    counting_direction,
    in_order,
    rank,
)
from stream_detect._follow.logs import ACTIVE, FRESH, NEVER_READ, Census, Gap, KnownFile, Log, State
from stream_detect._follow.paths import (
    ANY_NAME,
    Certainty,
    Example,
    Stamp,
    Style,
    implied_logs,
    is_compressed,
    is_stray,
    uncompressed,
)
from stream_detect._follow.waits import Timings

#: Microseconds by which the clock may have been set back.
_CLOCK_ERROR = 86_400_000_000
#: Microseconds that the first listing may take.
_LONGEST_START = 60_000_000


class Place(NamedTuple):
    log: Log
    is_live: bool


class Arrival(NamedTuple):
    entry: Entry
    state: State
    #: What it holds now is not wanted.
    is_old: bool = False
    #: For one that is ignored although its lines may be wanted.
    gap: Gap | None = None


@dataclass
class Reconciliation:
    #: Where each known file is now. Many are where they were.
    moves: dict[KnownFile, tuple[Entry, Place]] = field(default_factory=dict)
    #: What comes after each log's known files, oldest first.
    arrivals: dict[Log, list[Arrival]] = field(default_factory=lambda: defaultdict(list))
    #: Files that may have come and gone before those. One with a time may yet turn up.
    unseen: dict[Log, list[float | None]] = field(default_factory=dict)
    #: Whether each gap that was in doubt stands.
    doubts: dict[KnownFile, bool] = field(default_factory=dict)
    #: Known files that were not found, those of them that are no longer waited for, with or
    #: without a gap, and those of these that are not expected ever to come back.
    missing: set[KnownFile] = field(default_factory=set)
    given_up: dict[KnownFile, Gap | None] = field(default_factory=dict)
    gone: set[KnownFile] = field(default_factory=set)
    #: Missing files of whose last writes we would not have heard.
    unwatched: set[KnownFile] = field(default_factory=set)
    #: Entries to look at again in a moment.
    waiting: list[Entry] = field(default_factory=list)
    #: Entries that are not ours, as far as can be told yet.
    declined: list[Entry] = field(default_factory=list)
    rotated: set[Log] = field(default_factory=set)
    #: Logs that were renamed in a new style. The plan is void: they have to be listed again.
    examples: dict[Log, Example] = field(default_factory=dict)
    styles: dict[Log, Style] = field(default_factory=dict)
    #: Whether each log's counters go up.
    directions: dict[Log, bool | None] = field(default_factory=dict)
    censuses: dict[Log, Census] = field(default_factory=dict)


def reconcile(listing: Listing, timings: Timings) -> Reconciliation:
    return _Reconciler(listing, timings).plan


class _Reconciler:
    def __init__(self, listing: Listing, timings: Timings) -> None:
        self._listing, self._timings, self.plan = listing, timings, Reconciliation()
        self._known = {
            file: log
            for log in listing.candidates
            for file in log.files
            if file.state is not State.GAP
        }
        self._entries = sorted(listing.entries.values(), key=age)
        self._age = {entry: index for index, entry in enumerate(self._entries)}
        self._entry_of: dict[KnownFile, Entry] = {}
        self._file_of: dict[Entry, KnownFile] = {}
        #: How each log's rotator has been seen to name its files.
        self._styles = {log: {style.template for style in log.styles} for log in listing.candidates}
        #: Logs that have a file which may be readable in a moment, and so must wait for it.
        self._held_up: set[Log] = set()
        #: The original of each new entry that is a copy.
        self._copies: dict[Entry, Entry] = {}

        self._pair()
        self._learn_styles()
        self._find_examples()
        for file, entry in self._entry_of.items():
            self.plan.moves[file] = entry, self._place_known(file, entry)
        self._judge_new_entries()
        for file in self._known:
            if not (file in self._entry_of or file in self._listing.deleted or file.is_gone):
                self._judge_missing(file)
        for log in listing.candidates:
            self._put_in_order(log)
            if log not in self._held_up:
                self._check_succession(log)

    # Step 1: the known files that were found

    def _pair(self) -> None:
        pairs = [
            ((*evidence, -self._age[entry]), file, entry)
            for entry in self._entries
            for file in entry.matches
            if (evidence := rank(file, self._known[file], entry, self._listing))
        ]
        for _, file, entry in sorted(pairs, key=lambda pair: pair[0], reverse=True):
            if file not in self._entry_of and entry not in self._file_of:
                self._entry_of[file], self._file_of[entry] = entry, file

    def _learn_styles(self) -> None:
        for entry in self._entries:
            file = self._file_of.get(entry)
            is_ours = not file or file.state not in NEVER_READ
            log = self._known[file] if file else entry.first_log
            if is_ours and log and log in entry.rotation_of:
                style, certainty = entry.rotation_of[log][:2]
                if certainty is Certainty.UNRELATED:
                    continue
                if style not in self._styles[log] and certainty is not Certainty.SURE:
                    self.plan.styles[log] = Style((style,))
                self._styles[log].add(style)

    def _find_examples(self) -> None:
        for file, log in self._known.items():
            entry = self._entry_of.get(file) or self._heir_of_empty(file, log)
            if log.example or not (entry and entry.paths and file.state in ACTIVE):
                continue
            folder, name = os.path.split(entry.name)
            if entry.log or log in entry.rotation_of or folder not in log.homes():
                continue
            own = log.own_name
            style = Style.of(name, own)
            # All that an empty file is known by is its inode, which a stranger may have been given.
            is_plausible = name.startswith(own) or (style.has_stamp and not implied_logs(name))
            if is_plausible or not file.is_empty:
                self.plan.examples.setdefault(log, Example(style, name, file.stat.modified, own))

    def _heir_of_empty(self, file: KnownFile, log: Log) -> Entry | None:
        """What has the inode of a file that was empty when we last saw it."""
        entries = self._listing.entries_of(log) if file.is_empty else ()
        return next((entry for entry in entries if entry.stat.inode == file.stat.inode), None)

    def _place_known(self, file: KnownFile, entry: Entry) -> Place:
        log, has_plain_name = self._known[file], bool(entry.paths) and not entry.is_archive
        if has_plain_name and entry.log is log:
            return Place(log, is_live=True)
        is_ignored = file.state is State.IGNORED
        is_still_ours = log in entry.rotation_of or file.stat.path == entry.name
        if has_plain_name and entry.log and (is_ignored or not is_still_ours):
            # It has another log's name.
            parent = not is_ignored and self._parent(entry)
            return Place(parent, is_live=False) if parent else Place(entry.log, is_live=True)
        if entry.paths and not is_still_ours:
            # If its folder has been renamed, it is a namesake's rotation now.
            log = next((each for each in self._owners(entry) if each.own_name == log.own_name), log)
        return Place(log, is_live=False)

    def _owners(self, entry: Entry) -> list[Log]:
        """The logs whose rotation it most looks like: `a-2.log.1` is `a-2.log`'s, not `a.log`'s."""
        if distant := self._distant_owners(entry):
            return distant
        stamps = entry.rotation_of
        near = entry.named_after(Certainty.SURE, Certainty.LIKELY, Certainty.DOUBTFUL)
        fits = {log: (bool(log.files), len(os.path.basename(log.path))) for log in near}
        if any(stamp.style == ANY_NAME for stamp in stamps.values()):
            fits = {log: (ANY_NAME in self._styles[log], not self._styles[log]) for log in fits}
        return [log for log, fit in fits.items() if fit == max(fits.values())]

    def _distant_owners(self, entry: Entry) -> list[Log]:
        """Logs in other folders, whose files have been found here under such names."""
        distant = entry.named_after(Certainty.ELSEWHERE)
        return [log for log in distant if entry.rotation_of[log].style in self._styles[log]]

    def _parent(self, entry: Entry) -> Log | None:
        """The log whose rotation it certainly is, if it is anybody's."""
        for log in self._owners(entry):
            stamp = entry.rotation_of[log]
            is_named_so = stamp.certainty is Certainty.SURE or stamp.style in self._styles[log]
            if is_named_so and (entry.is_wanted_when_plain or self._has_rotated(log)):
                return log
        return None

    def _has_just_rotated(self, log: Log) -> bool:
        entry = self._entry_of.get(log.live) if log.live else None
        return not entry or entry.stat.path != log.path

    def _has_rotated(self, log: Log) -> bool:
        """Until it has, its live file holds all that was written, so no rotation can be unread."""
        return log.has_rotated or log in self.plan.rotated

    # Step 2: the entries that are no known file

    def _judge_new_entries(self) -> None:
        new = [entry for entry in self._entries if entry not in self._file_of]
        self.plan.rotated = {log for log in self._listing.candidates if self._shows_rotation(log)}
        for entry in new:
            if entry.content is Content.PENDING:
                self._held_up.update(log for log in entry.logs() if log.watermark != FRESH)
        verdicts = {entry: self._judge_new(entry) for entry in new}
        for log, arrival in verdicts.values():
            if log and arrival and self._may_replace_its_original(arrival):
                self._held_up.add(log)
        # A copy waits with its original, or it might be all that a restart finds of that.
        for entry in sorted(new, key=self._copies.__contains__):
            log, arrival = verdicts[entry]
            is_readable = entry.content not in (Content.PENDING, Content.UNREADABLE)
            is_blocked = log in self._held_up or self._copies.get(entry) in self.plan.waiting
            if not (log and arrival):
                is_waiting = log or entry.content is Content.PENDING
                (self.plan.waiting if is_waiting else self.plan.declined).append(entry)
            elif is_blocked or not (is_readable or arrival.state is State.IGNORED):
                self.plan.waiting.append(entry)
            else:
                self._admit(log, arrival)

    def _may_replace_its_original(self, arrival: Arrival) -> bool:
        """A look-alike is a file of its own only if its original is still there in a while.

        A rotator that compresses or moves by copying removes the original next. It may have done
        so already, and the listing hold the one from before and the other from after.
        """
        entry = arrival.entry
        is_stranger = arrival.state is State.ROTATED and not (arrival.is_old or entry.first_log)
        is_new = entry.copied_for < self._timings.copy_patience
        return is_stranger and is_new and bool(entry.originals)

    def _shows_rotation(self, log: Log) -> bool:
        if self._has_just_rotated(log):
            return True
        # An empty file can hide a rotation. So can a live file of which we know only a banner.
        live = log.live
        assert live
        first_line = self._entry_of[live].head.partition(b"\n")[0]
        return any(
            file.is_empty and (file is live or file not in self._entry_of) for file in log.files
        ) or any(
            live in entry.matches or entry.head.partition(b"\n")[0] == first_line
            for entry in self._listing.entries_of(log)
            if entry.content is Content.TEXT and not (entry in self._file_of or entry.originals)
        )

    def _judge_new(self, entry: Entry) -> tuple[Log | None, Arrival | None]:
        """Its log and how it arrives there. With only a log, it waits. With neither, it is left."""
        is_plain_log = bool(entry.log and entry.paths and not entry.is_archive)
        # Of two new files with the same bytes, one must be read.
        found = filter(None, map(self._listing.entries.get, entry.originals))
        originals = (each for each in found if each not in self._copies)
        if original := next((each for each in originals if self._is_copy_of(entry, each)), None):
            self._copies[entry] = original
            log = self._log_of(original)
            may_be_a_log = is_plain_log or entry.named_after(Certainty.UNRELATED)
            if not may_be_a_log or (original.is_archive and not entry.paths):
                return log, Arrival(entry, State.COPY)
            if log and log.watermark != FRESH and entry.copied_for < self._timings.copy_patience:
                return log, None
        first = entry.first_log
        if first and first is not entry.log and (first in entry.rotation_of or not entry.log):
            return first, Arrival(entry, State.ROTATED)
        for log in entry.rotation_of:
            if log.example and (arrival := _beside_example(entry, log, log.example)):
                return log, arrival
        if log := self._parent(entry) or entry.log or self._likely_parent(entry):
            state = State.LIVE if is_plain_log and log is entry.log else State.ROTATED
            is_old = self._was_there_before(entry, log)
            if state is State.ROTATED and not is_old and self._is_ahead_of_link(entry, log):
                return None, None
            if is_old and not self._may_get_late_writes(entry, log):
                state = State.IGNORED
            return log, Arrival(entry, state, is_old)
        for log in self._owners(entry):
            if self._was_there_before(entry, log) or (log.watermark and not self._has_rotated(log)):
                return log, Arrival(entry, State.IGNORED)
        return None, None

    def _is_ahead_of_link(self, entry: Entry, log: Log) -> bool:
        """The next day's file is made before the link is moved to it."""
        own, occupant = entry.rotation_of.get(log), self._listing.occupant(log)
        if entry.log or not (own and occupant and log.target):
            return False
        return any(
            own.style == target.style and own.place(counts_up=True) > target.place(counts_up=True)
            for target in filter(None, map(log.stamp, map(os.path.basename, occupant.paths)))
        )

    def _likely_parent(self, entry: Entry) -> Log | None:
        """For when nothing shows how the rotator names its files."""
        for log in self._owners(entry):
            is_likely = entry.rotation_of[log].certainty is Certainty.LIKELY
            is_unexplained = self._has_just_rotated(log) and not self._styles[log]
            is_news = entry.stat.identity not in log.declined
            if entry.is_wanted_when_plain or (is_likely and is_unexplained and is_news):
                return log
        return None

    def _log_of(self, entry: Entry) -> Log | None:
        file = self._file_of.get(entry)
        return self._known[file] if file else entry.first_log or next(iter(entry.logs()), None)

    def _is_copy_of(self, entry: Entry, original: Entry) -> bool:
        pair = Lookalike(entry, original, self._file_of.get(original))
        return any(situation(pair) for situation in SITUATIONS)

    def _was_there_before(self, entry: Entry, log: Log) -> bool:
        modified = entry.stat.modified
        if modified < self._listing.too_old and not log.files:
            return True
        if entry.is_wanted:
            return log.starts_at_end
        if modified == log.watermark and log.live in self._entry_of:
            # Version 1 of a position did not list an older rotation with the very same time.
            return self._age[entry] < self._age[self._entry_of[log.live]]
        return modified < log.watermark or log.is_newly_matched(entry.name)

    @staticmethod
    def _may_get_late_writes(entry: Entry, log: Log) -> bool:
        """Any other file that grows may well be another writer's log."""
        stamp = entry.rotation_of.get(log)
        is_ours = entry.is_wanted or (stamp is not None and stamp.certainty is Certainty.SURE)
        is_readable = entry.content in (Content.TEXT, Content.EMPTY) or entry.log is log
        return is_ours and is_readable and not entry.is_archive

    def _admit(self, log: Log, arrival: Arrival) -> None:
        arrivals, entry = self.plan.arrivals[log], arrival.entry
        if entry.content is Content.OPAQUE and arrival.state is not State.IGNORED:
            # It is presumably a plain file that has vanished, which is accounted for by itself.
            vanished = sum(self._has_vanished(file) for file in log.files)
            is_lost = (
                sum(earlier.entry.content is Content.OPAQUE for earlier in arrivals) >= vanished
            )
            if not is_lost and any(map(self._is_awaited, log.files)):
                # That file's gap is to name it.
                self.plan.waiting.append(entry)
                return
            gap = Gap("unreadable", is_certain=True, reason=_unreadable(entry))
            arrival = Arrival(entry, State.IGNORED, gap=gap if is_lost else None)
        arrivals.append(arrival)

    def _put_in_order(self, log: Log) -> None:
        arrivals = {arrival.entry: arrival for arrival in self.plan.arrivals[log]}
        counts_up = self.plan.directions[log] = self._direction(log)
        # A deleted file has the place of its archive.
        names = {original: copy for copy, original in self._copies.items() if not original.paths}
        ordered = in_order({entry: names.get(entry, entry) for entry in arrivals}, log, counts_up)
        self.plan.arrivals[log] = [arrivals[entry] for entry in ordered]

    def _direction(self, log: Log) -> bool | None:
        """Older files may be in a guessed order, but the live one is later, and new ones too."""
        files = [file for file in log.files if file.state not in NEVER_READ]
        older = [self._entry_of.get(file) for file in files if file is not log.live]
        live = [self._entry_of.get(log.live)] if log.live else []
        # Those that were declined before are no later than the known files.
        new = [each.entry for each in self._arrivals(log) if not each.is_old]
        new = [entry for entry in new if entry.stat.identity not in log.declined]
        empty = _stamps(self._listing.entries_of(log), log, are_empty=True)
        for earlier, later in ([*older, *live], new), (older, live):
            if said := counting_direction(_stamps(earlier, log), _stamps(later, log), empty):
                return said.pop() if len(said) == 1 else None
        return log.counts_up

    def _is_awaited(self, file: KnownFile) -> bool:
        is_found = file in self._entry_of or file in self._listing.deleted
        return file.has_unread and not (is_found or self._has_lasted(file.missing_since))

    def _has_vanished(self, file: KnownFile) -> bool:
        was_text = not (file.is_empty or file.is_gone or file.state is State.IGNORED)
        return was_text and not (file in self._entry_of and self._entry_of[file].paths)

    # Step 3: what is missing

    def _judge_missing(self, file: KnownFile) -> None:
        log = self._known[file]
        self.plan.missing.add(file)
        if file is log.in_use and not (file.handle or log.census.is_counting(self._listing.now)):
            self.plan.unwatched.add(file)
        arrivals = self.plan.arrivals[log]
        # An empty file cannot be known again. If it has got content, it is among the new ones.
        is_replaced = file.is_empty and (bool(arrivals) or not file.may_be_longer)
        is_overdue = self._has_lasted(file.missing_since)
        is_draft = self._is_draft(file)
        if log in self._held_up and not is_draft:
            return
        is_ignored = file.state is State.IGNORED
        if file.state is State.COPY or is_draft or (is_replaced and not is_ignored):
            self.plan.given_up[file] = None
            self.plan.gone.add(file)
        elif is_overdue:
            self.plan.given_up[file] = self._loss(file, log)
            if not (log in self._listing.incomplete or log in self._listing.unmounted):
                self.plan.gone.add(file)

    def _is_draft(self, file: KnownFile) -> bool:
        """We found it empty, and a compressor has filled it. It never was a log."""
        entry = file.handle and self._listing.entries.get(file.handle.identity)
        return bool(file.is_empty and entry and entry.is_archive)

    def _loss(self, file: KnownFile, log: Log) -> Gap | None:
        """What it means that the file cannot be found."""
        has_more = file.may_be_longer or file.length > file.secured
        if not has_more or (file.was_quiet and not self._listing.occupant(log)):
            return None
        # After a stop there is no device to compare: the inode may have been given out again.
        if self._listing.has_inode_of(file, log):
            return file.loss("truncated")
        for entry in self._listing.entries_of(log):
            if entry.content is Content.OPAQUE:
                return file.loss("unreadable", _unreadable(entry))
        return file.loss("missing")

    def _is_lost(self, file: KnownFile, log: Log) -> bool:
        gap = file in self.plan.missing and not file.is_empty and self._loss(file, log)
        return bool(gap and gap.kind != "truncated")

    def _has_lasted(self, since: float | None) -> bool:
        return since is not None and self._listing.now >= since + self._timings.gap_patience

    def _check_succession(self, log: Log) -> None:
        """Look for whole files that have come and gone unseen.

        Rotators remove the oldest first: while a known file is left, none after it has expired.
        Where creations are announced, they are also counted.
        """
        ours = [file for file in log.files if self._marks_the_succession(file, log)]
        on_disk = {file for file in ours if file in self._entry_of and self._entry_of[file].paths}
        # An empty file that is not found may only have been compressed.
        are_all_there = on_disk and all(file in on_disk or file.is_empty for file in ours)
        is_counting = log.census.is_counting(self._listing.now)
        self._settle_count(log, may_lack_one=is_counting and not are_all_there)
        # The gap for a missing file covers those that followed it.
        is_covered = any(self._is_lost(file, log) for file in ours[-1:])
        if is_counting or is_covered or on_disk or not self._has_just_rotated(log):
            return
        has_successors = self._has_strangers(log, ours) or self._has_strays(log)
        if (has_successors or (ours and log.census.has_escape)) and not self._has_foothold(log):
            self.plan.unseen[log].append(None)
            self.plan.unwatched |= self.plan.missing & {log.live}

    def _settle_count(self, log: Log, *, may_lack_one: bool) -> None:
        """Each file that was announced and is not found is a gap, in doubt for a moment."""
        now = self._listing.now
        doubts = [file for file in log.files if file.gap and file.missing_since is not None]
        census = log.census.with_found(self._count_new_inodes(log), now)
        lacking = census.unseen - self._has_unadmitted_occupant(log)
        # What this listing has found may be ahead of its announcement, and so settles no doubt.
        found = max(min(len(doubts), -lacking, -log.census.unseen), 0)
        added = max(lacking, 0) if may_lack_one or doubts else 0
        for index, file in enumerate(reversed(doubts)):
            if index < found or (lacking >= 0 and self._has_lasted(file.missing_since)):
                self.plan.doubts[file] = index >= found
        self.plan.unseen[log] = [now] * added
        unseen = census.unseen + found - added
        self.plan.censuses[log] = census._replace(unseen=unseen, has_escape=False)

    def _has_foothold(self, log: Log) -> bool:
        """Whether a new rotation is the file that we held open as the live one, or its copy."""
        entries = self._listing.entries_of(log)
        heirs = {entry.stat.identity for entry in entries if entry.sighting == HEIR}
        return any(
            heirs & {entry.stat.identity, *entry.originals}
            for entry in entries
            if entry.paths and log in entry.rotation_of
        )

    def _has_unadmitted_occupant(self, log: Log) -> bool:
        """What has the name may not have been taken in, as a second link to a file is not."""
        return bool(self._listing.occupant(log)) and not log.live and not self._arrivals(log)

    def _has_strangers(self, log: Log, ours: list[KnownFile]) -> bool:
        """Whether it has rotations that we never saw under its name."""
        is_just_gone = (
            file.missing_since is None
            if file in self.plan.missing
            else file in self._listing.deleted and file.stat.path
            for file in ours
        )
        if any(is_just_gone):
            # With its files just gone, we cannot tell its rotations from other logs.
            entries = [
                entry for entry in self._listing.entries_of(log) if entry not in self._file_of
            ]
        else:
            entries = [each.entry for each in self._arrivals(log) if ours and not each.is_old]
        # One that we cannot read is taken for a file that has vanished, or has a gap of its own.
        readable = (entry for entry in entries if entry.content is not Content.OPAQUE)
        news = (entry for entry in readable if entry.stat.identity not in log.declined)
        return any(
            log in (self._distant_owners(entry) or entry.rotation_of) and entry.first_log is not log
            for entry in news
        )

    def _has_strays(self, log: Log) -> bool:
        """Whether the live file has just gone, and later ones have names that we cannot learn."""
        live, own = log.live, log.own_name
        if not live or live in self._entry_of or live.missing_since is not None:
            return False
        since = live.stat.modified - _CLOCK_ERROR
        return any(
            is_stray(os.path.basename(entry.name), own) and entry.stat.modified > since
            for entry in self._listing.entries_of(log)
            if not (entry.logs() or entry in self._file_of)
        )

    def _count_new_inodes(self, log: Log) -> int:
        """The new entries, less those that known empty files have become."""
        new = {arrival.entry for arrival in self._arrivals(log)}
        # It counts even if it has turned out to be another log's by now.
        new.update(e for e in self._listing.entries_of(log) if _was_made_as(e, log))
        held = {file.handle.identity for file in log.files if file.handle}
        new = {e for e in new if e.stat.identity not in held and self._may_be_announced(e)}
        # An empty file cannot be known again once it has been filled, or compressed.
        lost = [f for f in log.files if f.is_empty and f.stat.path and f not in self._entry_of]
        lost = [f for f in lost if f.state in ACTIVE and not is_compressed(f.stat.path)]
        filled = sum(file.may_be_longer and not file.handle for file in lost)
        archives = sum(entry.is_archive and entry.content is Content.EMPTY for entry in new)
        return len(new) - filled - min(archives, len(lost) - filled)

    def _may_be_announced(self, entry: Entry) -> bool:
        """At the start, only a file that is dated just then can have been made while we watched."""
        since = self._listing.watched_since
        return not since or 0 <= entry.stat.modified - since <= _LONGEST_START

    def _arrivals(self, log: Log) -> list[Arrival]:
        return [each for each in self.plan.arrivals[log] if each.state in ACTIVE]

    def _marks_the_succession(self, file: KnownFile, log: Log) -> bool:
        entry = self._entry_of.get(file)
        if file.state is State.IGNORED and entry:
            return entry.is_archive
        if file.state is State.LIVE and file.is_empty:
            return entry is not None and entry.log is not log
        return file.state not in (State.COPY, State.GAP)


def _was_made_as(entry: Entry, log: Log) -> bool:
    """It was created under this log's name, or is the archive of the only file that was."""
    is_new_archive = entry.is_archive and entry.content is Content.TEXT
    is_only_trace = is_new_archive and not log.files and uncompressed(entry.name) == log.path
    return is_only_trace or entry.counted_for is log


def _beside_example(entry: Entry, log: Log, example: Example) -> Arrival | None:
    """How a file arrives that only the example makes a rotation."""
    name, stamp = os.path.basename(entry.name), entry.rotation_of[log]
    if entry.log or stamp != example.stamp(name):
        return None
    known = example.style.stamp(example.name) or stamp
    clues = {_sign(entry.stat.modified, example.modified), _sign(stamp.date, known.date)} - {0}
    is_empty = entry.content is Content.EMPTY and stamp.certainty is Certainty.SURE
    if name == example.name or is_empty or (clues == {1} and stamp.certainty is Certainty.SURE):
        return Arrival(entry, State.ROTATED)
    if clues == {-1} or entry.content is Content.EMPTY:
        return Arrival(entry, State.IGNORED)
    reason = f"{entry.name} may be an unread rotation; if it is, name such files with rotations="
    return Arrival(entry, State.IGNORED, gap=Gap("unseen", reason=reason))


def _sign(one: Any, other: Any) -> int:
    return int(one > other) - int(one < other)


def _stamps(entries: Iterable[Entry | None], log: Log, *, are_empty: bool = False) -> list[Stamp]:
    named = (entry for entry in entries if entry and entry.paths and log in entry.rotation_of)
    return [
        each.rotation_of[log] for each in named if bool(each.fingerprint.head_size) != are_empty
    ]


def _unreadable(entry: Entry) -> str:
    return f"{entry.name} is damaged, or is in a format that is not read"
