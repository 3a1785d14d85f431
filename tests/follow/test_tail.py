import os
import random
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import anyio
import pytest
from aio_support import (
    CHINESE,
    FRENCH,
    JAPANESE,
    KOREAN,
    PATIENCE,
    RUSSIAN,
    append,
    assert_silent,
    eventually,
    rotate,
    running_tasks,
    take,
)
from log_support import assert_rest, compress, one_backend, open_files, posix_only, read

import stream_detect as sd

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("short_patience")]

ENCODED_LOGS = [
    (CHINESE + " 上ഊ਍", b"\xff\xfe", "utf-16-le"),
    (CHINESE + " 上ഊ਍", b"\xfe\xff", "utf-16-be"),
    (RUSSIAN, b"", "utf-16-le"),
    (RUSSIAN, b"", "utf-16-be"),
    (JAPANESE, b"\0\0\xfe\xff", "utf-32-be"),
    (FRENCH, b"\xef\xbb\xbf", "utf-8"),
    (JAPANESE, b"", "cp932"),
    (JAPANESE, b"", "iso2022_jp"),
    (KOREAN, b"", "iso2022_kr"),
    (CHINESE, b"", "gb18030"),
    (CHINESE, b"", "hz"),
    (RUSSIAN, b"", "koi8-r"),
    (FRENCH, b"", "cp1140"),
]
each_encoding = pytest.mark.parametrize(
    ("text", "bom", "encoding"),
    ENCODED_LOGS,
    ids=[encoding + "+bom" * bool(bom) for _, bom, encoding in ENCODED_LOGS],
)


async def test_a_file_that_does_not_exist_yet_is_read_from_its_start(tmp_path):
    log = tmp_path / "later" / "app.log"
    async with sd.tail(log, from_end=True) as stream:
        await assert_silent(stream, 0.02)
        log.parent.mkdir()
        append(log, b"first line\n")
        assert await take(stream, 1) == ["first line"]


async def test_half_a_line_and_half_a_character_wait(log):
    data = f"{JAPANESE}\n{JAPANESE}\n".encode("cp932")
    append(log, data[:-4])
    async with sd.tail(log) as stream:
        assert await take(stream, 1) == [JAPANESE]
        await assert_silent(stream)
        append(log, data[-4:])
        assert await take(stream, 1) == [JAPANESE]
        assert (stream.result.encoding, stream.replacements) == ("cp932", [])


async def test_a_short_legacy_line_comes_without_more_evidence(log):
    append(log, b"caf\xe9\n")
    assert (await read(log, 1))[0] == ["café"]


async def test_each_file_is_detected_afresh_and_late_writes_are_read(log):
    append(log, f"{RUSSIAN}\nhalf".encode("cp1251"))
    async with sd.tail(log) as stream:
        assert await take(stream, 1) == [RUSSIAN]
        rotate(log)
        append(log, f"{CHINESE}\n".encode("utf-16"))
        assert await take(stream, 1) == [CHINESE]
        assert stream.result.encoding == "utf-16"
        append(f"{log}.1", b" and the rest\n")
        assert await take(stream, 1) == ["half and the rest"]


async def test_the_old_file_is_kept_until_the_new_one_has_data(log, short_linger):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        await take(stream, 1)
        rotate(log)
        log.touch()
        await assert_silent(stream)
        append(f"{log}.1", b"late line\nunfinished")
        append(log, b"new line\n")
        assert await take(stream, 3) == ["late line", "new line", "unfinished"]
        assert open_files(log.parent) == ["app.log", "app.log.1"]


async def test_held_lines_are_not_overtaken_by_the_next_file(log):
    append(log, b"caf\xe9\n")
    async with sd.tail(log, max_delay=PATIENCE * 2) as stream:
        rotate(log)
        append(log, b"new line\n")
        assert await take(stream, 2) == ["café", "new line"]


@posix_only
async def test_deletion(log):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        append(log, b"last line\n")
        log.unlink()
        assert await take(stream, 2) == ["first line", "last line"]
        await assert_silent(stream, 0.02)
        append(log, b"new line\n")
        assert await take(stream, 1) == ["new line"]


@pytest.mark.parametrize("new", ["x", "a much longer line than all that was there before it"])
async def test_truncation_is_seen_whatever_the_new_size(log, new):
    append(log, b"first line\nunfinished")
    async with sd.tail(log) as stream:
        await take(stream, 1)
        log.write_bytes(f"{new}\n".encode())
        assert await take(stream, 2) == ["unfinished", new]


@one_backend
async def test_overwriting_is_seen_behind_an_unchanged_banner(log):
    banner = "#" * 1000
    log.write_bytes(f"{banner}\nold line\n".encode())
    async with sd.tail(log) as stream:
        await take(stream, 2)
        log.write_bytes(f"{banner}\nnew line\nanother\n".encode())
        assert await take(stream, 3) == [banner, "new line", "another"]


@one_backend
@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "utf-16-be"])
@posix_only
async def test_copytruncate_with_a_hole(log, encoding, copied):
    with open(log, "wb", buffering=0) as writer:
        async with sd.tail(log) as stream:
            for number in range(4):
                line = f"{'x' * number}{number} {RUSSIAN}"
                writer.write(f"{line}\n".encode(encoding))
                assert await take(stream, 1) == [line]
                if copied:
                    shutil.copy(log, f"{log}-2027010{number}")
                os.truncate(log, 0)
            writer.seek(10**9)
            writer.write(f"{RUSSIAN}\n{RUSSIAN}!\n".encode(encoding))
            assert await take(stream, 1) == [RUSSIAN]
    await assert_rest(log, stream.position, [f"{RUSSIAN}!"])


@pytest.mark.parametrize("stopped", [False, True])
async def test_lines_truncated_unread_are_fetched_from_the_copy(log, stopped):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        await take(stream, 1)
        append(log, b"unread line\n")
        shutil.copy(log, f"{log}.1")
        log.write_bytes(b"new line\n")
        if not stopped:
            assert await take(stream, 2) == ["unread line", "new line"]
    await assert_rest(log, stream.position, ["unread line", "new line"] if stopped else [])


@one_backend
async def test_a_copy_older_than_our_last_read_is_not_replayed(log):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        shutil.copy(log, f"{log}.1")
        append(log, b"after the copy\n")
        await take(stream, 2)
        log.write_bytes(b"new line\n")
        assert await take(stream, 1) == ["new line"]


@one_backend
@each_encoding
@pytest.mark.parametrize("unwritten", [0, 1, 9])
async def test_from_end_joins_on_a_line_boundary(log, text, bom, encoding, unwritten):
    old = f"{text}\r\n" * 5
    data = bom + f"{old}{text} 1\r\n{text} 2\r\n".encode(encoding)
    joined_at = len(bom + old.encode(encoding)) + unwritten
    append(log, data[:joined_at])
    async with sd.tail(log, from_end=True) as stream:
        append(log, data[joined_at:])
        assert await take(stream, 2) == [f"{text} 1", f"{text} 2"]


@one_backend
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("old_lines", [1, 5000])
async def test_from_end_takes_no_half_of_a_wide_character_for_a_line_end(log, bom, old_lines):
    append(log, (bom + "an old line\r\n" * old_lines).encode("utf-16-le"))
    # The first byte of 上 is an LF.
    last = "上海\r\n".encode("utf-16-le")
    append(log, last[:1])
    async with sd.tail(log, from_end=True) as stream:
        append(log, last[1:])
        assert await take(stream, 1) == ["上海"]


@one_backend
async def test_a_join_remembers_the_encoding_of_earlier_lines(log):
    append(log, f"{RUSSIAN}\n".encode("koi8-r") * 3)
    _, position = await read(log, 0, from_end=True)
    append(log, "ok ё\n".encode("koi8-r"))
    assert (await read(log, 1, position=position, from_end=True))[0] == ["ok ё"]


@one_backend
@each_encoding
@pytest.mark.parametrize("keepends", [False, True])
async def test_the_position_is_just_past_each_line(log, timings, text, bom, encoding, keepends):
    chance = random.Random(encoding)
    lines = [f"{n} {text}" + chance.choice(["\n", "\r\n", "\r"]) for n in range(30)] + ["\r\n"]
    append(log, bom + "".join(lines).encode(encoding))
    for read_size, asked in [(37, range(31)), (300, (4, 5, 17, 30)), (9999, (0, 12))]:
        timings(read_size=read_size)
        async with sd.tail(log, keepends=keepends, max_delay=2) as stream:
            for index, line in enumerate(lines):
                assert await take(stream, 1) == [line if keepends else line.rstrip("\r\n")]
                if index in asked:
                    done = "".join(lines[: index + 1])
                    ends = {done, done if keepends else done.removesuffix("\n")}
                    offsets = {len(bom + end.encode(encoding)) for end in ends if end[-1] in "\r\n"}
                    assert stream.position["files"][0]["offset"] in offsets
    await assert_rest(log, stream.position, [])
    _, position = await read(log, 26)
    await assert_rest(log, position, [line.rstrip("\r\n") for line in lines[26:]])


@one_backend
async def test_an_hz_continuation_is_not_a_line_end(log):
    append(log, f"{CHINESE}\n".encode("hz") * 2 + b"one ~\nline\ntilde~~\nlast\n")
    lines, position = await read(log, 4)
    assert lines[2:] == ["one line", "tilde~"]
    await assert_rest(log, position, ["last"])


@pytest.mark.parametrize("encoding", ["ascii", "utf-16-le"])
async def test_an_lf_after_cr_is_swallowed_across_a_resume(log, encoding):
    append(log, "first line\r".encode(encoding))
    _, position = await read(log, 1)
    append(log, "\nsecond line\r\nthird line\r\n".encode(encoding))
    lines, position = await read(log, 1, position=position)
    assert lines == ["second line"]
    await assert_rest(log, position, ["third line"])


def test_a_damaged_position_is_refused_at_once(log):
    with pytest.raises(sd.PositionError, match="damaged"):
        sd.tail(log, position={"version": 1})


NAMINGS = {
    "logrotate": lambda log, _: rotate(log),
    "counting up": lambda log, n: log.rename(f"{log}.{n + 1}"),
    "dateext": lambda log, n: log.rename(f"{log}-202701{n + 1:02}"),
    "day first": lambda log, n: log.rename(
        f"{log}.{(n + 29) % 31 + 1:02}-0{(n + 29) // 31 + 1}-2027"
    ),
    "before the suffix": lambda log, n: log.rename(log.with_name(f"app-2027-01-{n + 1:02}.log")),
}


@one_backend
@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("naming", NAMINGS)
async def test_several_rotations_between_reads(log, naming, stopped):
    def write(number):
        append(log, b"file %d\n" % number)
        os.utime(log, (1000 + number, 1000 + number))

    write(0)
    NAMINGS[naming](log, 0)
    write(1)
    expected = [f"file {number}" for number in range(2, 13)]
    async with sd.tail(log) as stream:
        assert await take(stream, 1) == ["file 1"]
        for stranger in ("app-error.log", "app2.log", "app.log.lock", "other.log.1"):
            append(log.with_name(stranger), b"not ours\n")
        for number in range(2, 13):
            NAMINGS[naming](log, number - 1)
            write(number)
        if not stopped:
            assert await take(stream, 11) == expected
    await assert_rest(log, stream.position, expected if stopped else [])


@one_backend
async def test_order_holds_when_a_late_write_makes_the_oldest_file_the_latest(log):
    append(log, b"first line\n")
    _, position = await read(log, 1)
    rotate(log)
    append(log, b"second file\n")
    rotate(log)
    log.touch()
    rotate(log)
    append(log, b"last file\n")
    append(f"{log}.3", b"late line\n")
    await assert_rest(log, position, ["late line", "second file", "last file"])


@one_backend
async def test_a_position_covers_late_writes_to_the_old_file(log):
    append(log, b"first line\n")
    async with sd.tail(log) as stream:
        rotate(log)
        append(log, b"new line\n")
        await take(stream, 2)
    append(f"{log}.1", b"late line\n")
    append(log, b"newer line\n")
    await assert_rest(log, stream.position, ["late line", "newer line"])


@one_backend
async def test_a_file_renamed_to_anything_is_found_by_its_inode(log):
    append(log, b"first line\nsecond line\n")
    _, position = await read(log, 1)
    log.rename(log.with_name("saved"))
    append(log, b"new line\n")
    await assert_rest(log, position, ["second line", "new line"])


@one_backend
async def test_a_link_is_followed_to_the_folder_where_the_log_rotates(log, tmp_path):
    link = tmp_path / "links" / "current"
    link.parent.mkdir()
    link.symlink_to(log)
    append(log, b"first line\n")
    _, position = await read(link, 1)
    for line in (b"second file\n", b"third file\n"):
        rotate(log)
        append(log, line)
    await assert_rest(link, position, ["second file", "third file"])


async def test_a_gap_is_reported_once_and_reading_goes_on(log):
    append(log, b"first line\nunread line\n")
    _, position = await read(log, 1)
    for line in (b"second file\n", b"last file\n"):
        rotate(log)
        append(log, line)
    os.unlink(f"{log}.2")
    async with sd.tail(log, position=position) as stream:
        with pytest.raises(sd.GapError, match=r"app\.log"):
            await take(stream, 1)
    await assert_rest(log, stream.position, ["second file", "last file"])


@one_backend
async def test_compressing_the_file_being_read_is_no_gap(log):
    append(log, b"file 0\n")
    async with sd.tail(log) as stream:
        for number in range(1, 4):
            log.rename(rotated := f"{log}-2027010{number}")
            compress(rotated)
            os.utime(f"{rotated}.gz", (number, number) if number < 3 else None)
            append(log, b"file %d\n" % number)
            assert (await take(stream, 2 if number == 1 else 1))[-1] == f"file {number}"


@one_backend
async def test_another_file_in_the_same_inode_is_a_gap(log):
    append(log, b"first line\n")
    _, position = await read(log, 1)
    log.write_bytes(b"other text\nand more\n")
    async with sd.tail(log, position=position) as stream:
        with pytest.raises(sd.GapError):
            await take(stream, 1)
        assert await take(stream, 2) == ["other text", "and more"]


@pytest.mark.parametrize("ended", [False, True])
async def test_the_position_goes_on_after_a_long_line(log, ended):
    append(log, b"first line\n" + b"x" * 500 + b"\n" * ended)
    async with sd.tail(log, max_line=100) as stream:
        await take(stream, 1)
        assert not stream.position["files"][0]["skipping"]
        with pytest.raises(sd.LineTooLongError):
            await take(stream, 1)
    append(log, b"x\n" * (not ended) + b"next line\nlast line\n")
    lines, position = await read(log, 1, position=stream.position, max_line=100)
    assert lines == ["next line"]
    await assert_rest(log, position, ["last line"])


@one_backend
async def test_faults_are_located_in_the_file_after_a_resume(log):
    good = f"{JAPANESE}\n".encode()
    append(log, good + good[:9] + b"\xff" + good[9:] + good)
    _, position = await read(log, 1)
    async with sd.tail(log, position=position) as stream:
        await take(stream, 1)
        assert (stream.replacements, stream.replacements.total) == ([(len(good) + 9, b"\xff")], 1)
    async with sd.tail(log, position=position, errors="strict") as stream:
        with pytest.raises(sd.DecodeError) as caught:
            await take(stream, 1)
        assert (caught.value.offset, caught.value.text) == (len(good) + 9, JAPANESE[:3])
        assert await take(stream, 1) == [JAPANESE[3:]]
    await assert_rest(log, stream.position, [JAPANESE])


@one_backend
async def test_writers_in_different_encodings_share_a_log(log):
    writers = [(RUSSIAN, "utf-8"), (FRENCH, "cp1252"), (JAPANESE, "cp932")] * 4
    append(log, b"".join(f"{text}\n".encode(encoding) for text, encoding in writers))
    assert (await read(log, 12))[0] == [text for text, _ in writers]


@one_backend
async def test_neither_binary_data_nor_a_quoted_tag_derails_a_log(log):
    append(log, b'<meta charset="koi8-r">\n' + f"{RUSSIAN}\n".encode("cp1251"))
    assert (await read(log, 2))[0][1] == RUSSIAN
    log.write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) + b"\nplain line\n")
    with anyio.fail_after(PATIENCE):
        async with sd.tail(log) as stream:
            while await anext(stream) != "plain line":
                pass


@posix_only
async def test_what_is_not_a_regular_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(OSError, match="regular files"):
            await take(sd.tail(path), 1)


async def test_cancelled_reads_lose_nothing(log):
    expected = [f"{number} {RUSSIAN}" for number in range(60)]
    lines = []
    async with sd.tail(log) as stream:
        with anyio.fail_after(PATIENCE):
            for number, line in enumerate(expected):
                if number % 20 == 19:
                    rotate(log)
                append(log, f"{line}\n".encode())
                with anyio.move_on_after(number % 7 * 0.0001):
                    lines.append(await anext(stream))
        lines += await take(stream, len(expected) - len(lines))
    assert lines == expected


@pytest.mark.parametrize("way_out", ["break", "exception", "cancellation", "async with"])
async def test_leaving_leaves_no_task_thread_or_file(log, way_out):
    async def leave():
        with anyio.CancelScope() as scope:
            if way_out == "async with":
                async with sd.tail(log):
                    scope.cancel()
                return
            async for _ in sd.tail(log):
                if way_out == "break":
                    break
                if way_out == "exception":
                    raise KeyError
                scope.cancel()

    append(log, b"first line\n")
    before = running_tasks()
    if way_out == "exception":
        with pytest.raises(KeyError):
            await leave()
    else:
        await leave()
    await eventually(lambda: not open_files(log.parent) and running_tasks() <= before)
    await eventually(lambda: not any("watcher" in thread.name for thread in threading.enumerate()))


SWITCHING = [
    (RUSSIAN, "utf-8"),
    (CHINESE, "utf-16-le"),
    ("odd", "ascii"),
    (RUSSIAN, "cp1251"),
    (f"at {FRENCH}", "utf-16-le"),
    (JAPANESE, "utf-8"),
]


def switching_log(repeats):
    lines, data = [], b""
    for text, encoding in SWITCHING:
        new = [f"{number} {text}" for number in range(repeats)]
        lines += new
        data += "".join(f"{line}\r\n" for line in new).encode(encoding)
    return lines, data


@one_backend
@pytest.mark.parametrize("repeats", [3, 401])
async def test_a_log_that_switches_reads_the_same_from_any_place(log, repeats):
    lines, data = switching_log(repeats)
    append(log, data)
    positions = []
    async with sd.tail(log) as stream:
        for line in lines:
            assert await take(stream, 1) == [line]
            positions.append(stream.position)
    for block in range(len(SWITCHING)):
        for index in (block * repeats, (block + 1) * repeats - 1):
            expected = lines[index + 1 : index + 5]
            assert (await read(log, len(expected), position=positions[index]))[0] == expected


@one_backend
@pytest.mark.parametrize("blocks", range(2, 7))
async def test_from_end_joins_a_log_that_has_switched(log, blocks):
    for text, encoding in SWITCHING[:blocks]:
        append(log, f"1 {text}\r\n".encode(encoding) * 601)
    line = f"2 {text}\r\n".encode(encoding)
    append(log, line[:5])
    async with sd.tail(log, from_end=True) as stream:
        append(log, line[5:])
        assert await take(stream, 1) == [f"2 {text}"]


@one_backend
@each_encoding
async def test_a_long_log_is_joined_from_its_samples(log, text, bom, encoding):
    lines = [f"{number} {text}" for number in range(1200)]
    append(log, bom + "".join(f"{line}\n" for line in lines).encode(encoding))
    _, position = await read(log, 1197)
    await assert_rest(log, position, lines[1197:])
    _, position = await read(log, 0, from_end=True)
    assert position["files"][0]["offset"] == log.stat().st_size


@one_backend
async def test_records_say_where_each_line_lies(log):
    lines, data = switching_log(3)
    append(log, data)
    async with sd.tail(log) as stream:
        first = await take(stream, 2)
        records = await take(stream.records(), len(lines) - 2)
    assert first + [record.text for record in records] == lines
    for record in records:
        assert data[record.offset : record.end].decode(record.encoding) == f"{record.text}\r\n"
        assert record.path == str(log)
    assert stream.position["files"][0]["offset"] == len(data)


@one_backend
async def test_a_cut_character_is_damage(log):
    append(log, "20,Zürich,René\n".encode() * 20 + b"21,Bern,Andr\xc3\nend\n")
    async with sd.tail(log) as stream:
        assert (await take(stream, 22))[20:] == ["21,Bern,Andr\ufffd", "end"]
        assert stream.replacements == [(20 * 17 + 12, b"\xc3")]


@one_backend
@pytest.mark.parametrize(
    ("errors", "text"),
    [("ignore", ""), ("backslashreplace", "\\xff"), ("surrogateescape", "\udcff")],
)
async def test_pythons_error_handlers(log, errors, text):
    append(log, b"a\xffb\nnext\n")
    lines, position = await read(log, 1, encoding="utf-8", errors=errors)
    assert lines == [f"a{text}b"]
    await assert_rest(log, position, ["next"])


@one_backend
@pytest.mark.parametrize("delimiter", ["\0", "\n", "<END>"])
async def test_a_delimiter_of_the_callers_choice(log, delimiter):
    records = ["", "10%\r50%", *[""] * 9, RUSSIAN, "last"]
    append(log, delimiter.join([*records, "unfini"]).encode())
    lines, position = await read(log, 2, delimiter=delimiter)
    assert lines == records[:2]
    await assert_rest(log, position, records[2:], delimiter=delimiter)
    _, position = await read(log, 0, from_end=True, delimiter=delimiter)
    append(log, f"shed{delimiter}".encode())
    await assert_rest(log, position, ["unfinished"], delimiter=delimiter)


async def test_closing_wakes_a_reader(log):
    async def wait():
        with pytest.raises(anyio.ClosedResourceError):
            await take(stream, 1)

    async with sd.tail(log) as stream, anyio.create_task_group() as tasks:
        tasks.start_soon(wait)
        await anyio.sleep(0.02)
        await stream.aclose()


WRITER = """
import sys, time
from pathlib import Path
from aio_support import RUSSIAN, rotate

log = Path(sys.argv[1])
for start in range(0, 100_000, 1961):
    if start:
        rotate(log)
    with open(log, "ab") as file:
        for number in range(start, min(start + 1961, 100_000)):
            file.write(f"{number} {RUSSIAN[: 20 + number % 40]}\\n".encode())
    time.sleep(0.02)
"""


@one_backend
async def test_100_000_lines_through_50_rotations_and_many_restarts(log, timings):
    timings(gap_patience=PATIENCE)
    chance = random.Random(1)
    lines = []
    _, position = await read(log, 0)
    support = Path(__file__).parents[1] / "support"
    with subprocess.Popen([sys.executable, "-c", WRITER, log], cwd=support) as writer:
        while len(lines) < 100_000:
            count = min(chance.randint(1, 7000), 100_000 - len(lines))
            more, position = await read(log, count, position=position)
            lines += more
            await anyio.sleep(chance.choice([0, 0, 0.1]))
    assert writer.returncode == 0
    assert Path(f"{log}.50").exists()
    assert lines == [f"{number} {RUSSIAN[: 20 + number % 40]}" for number in range(100_000)]
    await assert_rest(log, position, [])
