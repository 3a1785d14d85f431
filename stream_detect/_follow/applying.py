"""Carrying out the plan that `reconcile` has made."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress

from stream_detect._follow.archives import open_file
from stream_detect._follow.entries import Content, Entry, Listing
from stream_detect._follow.files import Identity, LogFile
from stream_detect._follow.fingerprint import Match
from stream_detect._follow.gaps import Gap
from stream_detect._follow.known import NEVER_READ, Checkpoint, KnownFile, State, Step
from stream_detect._follow.logs import FRESH, Log
from stream_detect._follow.reconcile import Arrival, Plan

#: The descriptor, if any, that is open for each entry.
Handles = Mapping[Identity, LogFile | None]
#: Finds where to start in a log's live file, if what it holds is not all wanted.
FindStart = Callable[[Log, LogFile], int]


def apply(plan: Plan, listing: Listing, handles: Handles, find_start: FindStart) -> None:
    """Afterwards, any open file that no log refers to can be closed."""
    newcomers: defaultdict[Log, list[KnownFile]] = defaultdict(list)
    for file, (entry, place) in plan.moves.items():
        _move(file, entry, handles[entry.stat.identity], listing, is_live=place.is_live)
        newcomers[place.log].append(file)
    for log in listing.logs:
        files: list[KnownFile] = []
        for file in log.files:
            if file not in plan.moves:
                files += _without_entry(file, plan, listing)
            elif plan.moves[file][1].log is log:
                files.append(file)
        staying = set(files)
        files += [file for file in newcomers[log] if file not in staying]
        files += [KnownFile.for_gap(Gap("unseen")) for _ in range(plan.unseen.get(log, 0))]
        for arrival in plan.arrivals.get(log, ()):
            files += _admit(
                arrival, handles[arrival.entry.stat.identity], log, listing.now, find_start
            )
        log.files = _with_live_file_last(files, listing.now)

        log.has_rotated |= log in plan.rotated and log.watermark != FRESH
        log.counts_up = plan.directions.get(log, log.counts_up)
        log.census = plan.censuses.get(log, log.census)
        log.occupant = occupant.stat.identity if (occupant := listing.occupant(log)) else None
        log.declined, log.waiting = frozenset(), []
        if log not in listing.incomplete:
            log.watermark, log.rotations_before = 0, log.rotations
            log.adopt_example()
        log.starts_at_end &= log.live is None and log.occupant is not None
    for entry in plan.declined:
        for log in entry.rotation_of:
            log.declined |= {entry.stat.identity}
    for entry in plan.waiting:
        if (handle := handles[entry.stat.identity]) and (logs := entry.logs()):
            logs[0].waiting.append(handle)


def _move(
    file: KnownFile, entry: Entry, handle: LogFile | None, listing: Listing, *, is_live: bool
) -> None:
    match, is_deleted = entry.matches[file], file in listing.deleted
    if file.stat.path != entry.stat.path:
        # After a restart its last name is not known, and it may well have been this one.
        was_rotated = not file.stat.path and file.state is not State.LIVE
        file.has_own_name = was_rotated and entry.is_wanted
    file.take_step(Step.TOOK_NAME if is_live else Step.LOST_NAME, listing.now)
    # A deleted file is read from its own descriptor, unless its copy has more or is live.
    if not is_deleted or match is Match.LONGER or is_live:
        file.handle, is_deleted = handle, False
    if entry.content is Content.TEXT and not is_deleted:
        if match < Match.LONGER:
            file.fingerprint, file.head = entry.fingerprint, entry.head
        file.learn(entry.fingerprint, entry.head)
        file.may_be_longer = entry.is_archive and match is Match.LONGER
    elif match is Match.UNCHANGED and is_live:
        file.may_be_longer = False
    file.is_suspect = entry.content in (Content.PENDING, Content.UNREADABLE)
    file.stat, file.missing_since, file.is_gone, file.was_quiet = entry.stat, None, False, False
    if file.state in NEVER_READ:
        file.handle, file.length, file.may_be_longer = None, 0, False
    elif file.has_unread:
        file.take_step(Step.GREW, listing.now)


def _without_entry(file: KnownFile, plan: Plan, listing: Listing) -> list[KnownFile]:
    """What takes the place of a file that the listing lacks: itself, a gap, both or nothing."""
    file.stat = file.stat._replace(path="")
    if file in listing.deleted or file in plan.given_up:
        file.take_step(Step.LOST_NAME, listing.now)
    if file in listing.deleted and file.has_unread:
        file.take_step(Step.GREW, listing.now)
    if file in plan.missing:
        file.handle = None
        file.missing_since = listing.now if file.missing_since is None else file.missing_since
    if file in plan.given_up:
        file.is_gone, file.length, file.may_be_longer = file in plan.gone, file.offset, False
    gap = plan.given_up.get(file)
    is_forgotten = file.is_gone and (file.is_done or (file.is_empty and not file.gap))
    return [file] * (not is_forgotten) + ([KnownFile.for_gap(gap)] if gap else [])


def _admit(
    arrival: Arrival, handle: LogFile | None, log: Log, now: float, find_start: FindStart
) -> list[KnownFile]:
    entry, state, is_old, gap = arrival
    file = KnownFile(state, entry.stat, entry.fingerprint, head=entry.head, active_at=now)
    if state in NEVER_READ:
        return [KnownFile.for_gap(gap._replace(file_id=file.id, offset=0)), file] if gap else [file]
    file.handle, file.has_own_name = handle, entry.is_wanted and not entry.first_log
    file.length, file.may_be_longer = entry.fingerprint.end, entry.is_archive
    if is_old and state is State.LIVE and entry.head:
        file.start_at(Checkpoint(entry.stat.size))
        with (
            suppress(OSError),
            nullcontext(handle) if handle else open_file(entry.name) as opened,
        ):
            file.start_at(Checkpoint(find_start(log, opened)))
    elif is_old and state is State.ROTATED:
        file.start_at(Checkpoint(entry.stat.size))
        file.handle = None
        file.take_step(Step.READ_TO_END, now)
    return [file]


def _with_live_file_last(files: list[KnownFile], now: float) -> tuple[KnownFile, ...]:
    live = [file for file in files if file.state is State.LIVE]
    for file in live:
        if len(live) > 1 and file.missing_since is not None:
            file.take_step(Step.LOST_NAME, now)
    return tuple(sorted(files, key=lambda file: file.state is State.LIVE))
