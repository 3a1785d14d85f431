"""What a follower owes, given what was really written.

Every line comes once and in order, or is in a file that a gap names. After a crash it may come
again, with the same `file_id` and offset. A gap with no lost line must be one that the disk could
not have ruled out.
"""

from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple
from zlib import crc32


class Written(NamedTuple):
    text: str
    offset: int
    end: int
    #: It was written after its file had lost the log's name, so later files may overtake it.
    is_late: bool


@dataclass(eq=False)
class File:
    lines: list[Written] = field(default_factory=list)
    data: bytes = b""
    is_removed: bool = False
    #: It was gone from the disk at a time when the follower need not have had it open.
    was_out_of_reach: bool = False
    #: Its name may be another log's, and no known file had been found under such a name.
    has_doubtful_name: bool = False
    #: Nothing on the disk showed its place among the other files.
    may_be_out_of_turn: bool = False

    def add(self, text, ending, *, is_late):
        start, self.data = len(self.data), self.data + (text + ending).encode()
        self.lines.append(Written(text, start, len(self.data), is_late))


def judge(files, lines, gaps):
    """For one log. `lines` pairs each `Line` with its number among all that were delivered."""
    came, file_of = _first_deliveries(files, lines, gaps)
    _check_order(files, came)
    _check_gaps(files, came, file_of, gaps)


def _first_deliveries(files, lines, gaps):
    """When each line first came, and which file each id stands for."""
    written = {line.text: (file, line) for file in files for line in file.lines}
    came, file_of = {}, {}
    for number, line in lines:
        if line.text not in written:
            is_cut = any(gap.file_id == line.file_id and gap.offset == line.end for gap in gaps)
            assert is_cut, f"invented {line.text[:20]!r}"
            continue
        file, original = written[line.text]
        assert line.offset == original.offset, f"misplaced {line.text[:20]!r}"
        assert file_of.setdefault(line.file_id, file) is file, "two files have one id"
        first = came.setdefault(original, (number, line.file_id))
        assert first[1] == line.file_id, f"repeated {line.text[:20]!r}"
    assert len(set(file_of.values())) == len(file_of), "one file has two ids"
    return {line: number for line, (number, _) in came.items()}, file_of


def _check_order(files, came):
    in_turn = [file for file in files if not file.may_be_out_of_turn]
    on_time = [line for file in in_turn for line in file.lines if not line.is_late]
    for lines in on_time, *(file.lines for file in files):
        for line, following in pairwise(filter(came.__contains__, lines)):
            assert came[line] < came[following], f"{line.text[:20]!r} was overtaken"


def _check_gaps(files, came, file_of, gaps):
    lost = {file: [line for line in file.lines if line not in came] for file in files}
    strangers = [file for file in files if file not in file_of.values()]
    covered, unseen_in = set(), set()
    for gap in gaps:
        file = file_of.get(gap.file_id) or _file_with(gap.fingerprint, files)
        if not file:
            assert not gap.is_certain, f"a certain {gap.kind} gap for no file"
            # It may have been reported before a crash already, and then it is out of its place.
            is_replay = any(crashes < gap.crashes for crashes in unseen_in)
            unseen_in.add(gap.crashes)
            stretch = _stretch_at(gap, files, came)
            assert is_replay or any(file.was_out_of_reach for file in stretch), "a false unseen gap"
            covered.update(stretch)
            continue
        assert file.was_out_of_reach, f"a false {gap.kind} gap"
        assert all(line.end > gap.offset for line in lost[file]), "a loss starts before its gap"
        is_past_the_end = gap.offset >= len(file.data)
        assert not (gap.is_certain and is_past_the_end), "a certain gap after the last byte"
        covered.add(file)
        if gap.kind == "missing":
            covered.update(takewhile(strangers.__contains__, files[files.index(file) + 1 :]))
    for file in filter(lost.get, files):
        is_excused = file.was_out_of_reach or (file.has_doubtful_name and file in strangers)
        assert is_excused, f"lost {lost[file][0].text[:20]!r}"
        assert file in covered or (file.has_doubtful_name and gaps), (
            f"silently lost {lost[file][0].text[:20]!r}"
        )


def _file_with(fingerprint, files):
    """For a file of which no line has come."""
    _, _, end, size, checksum = fingerprint
    return next((f for f in files if end and crc32(f.data[end - size : end]) == checksum), None)


def _stretch_at(gap, files, came):
    """From the last file that began to come before the gap, up to the first that began after it."""
    if any(file.may_be_out_of_turn for file in files):
        return files
    starts = {
        n: came[file.lines[0]]
        for n, file in enumerate(files)
        if file.lines and file.lines[0] in came
    }
    first = max((n for n, start in starts.items() if start < gap.before), default=0)
    return files[
        first : min((n for n in starts if n > first and starts[n] >= gap.before), default=None)
    ]
