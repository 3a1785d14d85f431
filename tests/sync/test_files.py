import bz2
import codecs
import csv
import gzip
import io
import lzma
import os
import tarfile
import threading
import tracemalloc

import pandas
import pytest
from samples import LOG_LINE, TEXTS

import stream_detect as sd

TABLE = 'город,примечание\r\nМосква,"первая строка\r\nвторая строка"\r\nТверь,закрыто на ремонт\r\n'
DAMAGED = (
    "Größere Pakete bitte am Schalter abgeben, schöne Grüße ".encode()
    + b"\xff und tsch\xc3\xbcss\n"
)


@pytest.fixture(params=["cp1251", "koi8-r", "utf-8-sig", "utf-16", "utf-16-be"])
def table(request, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(TABLE.encode(request.param))
    return path


def test_open_reads_in_every_way(table):
    text = TABLE.replace("\r\n", "\n")
    assert table.read_text("detect") == text
    with open(table, encoding="detect") as file:
        assert file.read(3) + file.readline() + "".join(file) + file.read() == text
        file.seek(0)
        assert file.read() == text


def test_csv_and_pandas(table):
    header, *rows = csv.reader(io.StringIO(TABLE, newline=""))
    with open(table, encoding="detect", newline="") as file:
        assert list(csv.reader(file)) == [header, *rows]
    for source, engine in (table, "c"), (table, "python"), (io.BytesIO(table.read_bytes()), "c"):
        frame = pandas.read_csv(source, encoding="detect", engine=engine)
        assert (list(frame.columns), frame.to_numpy().tolist()) == (header, rows)


def test_a_late_accent_is_read_right(tmp_path):
    text = "id,name\n" * 20_000 + "7,Crème brûlée à emporter\n"
    (tmp_path / "late").write_bytes(text.encode("cp1252"))
    with open(tmp_path / "late", encoding="detect") as file:
        assert "".join(file) == text


def test_errors_are_strict_as_open_has_them():
    with pytest.raises(UnicodeDecodeError, match="ff at byte") as caught:
        DAMAGED.decode("detect")
    assert caught.value.text == DAMAGED.partition(b"\xff")[0].decode()
    with pytest.raises(UnicodeDecodeError):
        list(io.TextIOWrapper(io.BytesIO(DAMAGED), "detect"))
    assert DAMAGED.decode("detect", "replace") == DAMAGED.decode(errors="replace")


@pytest.mark.parametrize("errors", ["ignore", "surrogateescape", "backslashreplace"])
def test_pythons_error_handlers_work_everywhere(errors):
    expected = DAMAGED.decode(errors=errors)
    assert DAMAGED.decode("detect", errors) == expected
    assert sd.open(io.BytesIO(DAMAGED), errors=errors).read() == expected
    assert "".join(sd.iter_decode([DAMAGED], errors=errors)) == expected
    assert list(sd.iter_lines([DAMAGED], errors=errors, keepends=True)) == [expected]
    assert sd.decode_each([DAMAGED], errors=errors) == [expected]


def test_what_it_cannot_do_is_refused(table):
    with (
        open(table, "a", encoding="detect") as file,
        pytest.raises(io.UnsupportedOperation, match="only into an empty file"),
    ):
        file.write("more")
    with pytest.raises(io.UnsupportedOperation, match="TextIOWrapper"):
        codecs.getreader("detect")(io.BytesIO())
    with open(table, encoding="detect") as file:
        file.readline()
        with pytest.raises(io.UnsupportedOperation, match="start to end"):
            file.tell()
        file.read()
        table.write_bytes(table.read_bytes() * 2)
        with pytest.raises(io.UnsupportedOperation, match="tail"):
            file.read()


def test_our_open_reads_in_every_way_and_says_what_it_found(table):
    text = TABLE.replace("\r\n", "\n")
    with sd.open(table) as file:
        assert file.read(3) + file.readline() + "".join(file) + file.read() == text
        assert table.read_bytes().decode(file.result.encoding) == TABLE
        assert (file.replacements, str(file.name)) == ([], str(table))
    with sd.open(table, newline="") as file:
        assert list(csv.reader(file)) == list(csv.reader(io.StringIO(TABLE, newline="")))
    with sd.open(table) as file:
        assert list(pandas.read_csv(file).columns) == ["город", "примечание"]


def test_our_open_takes_hints():
    file = sd.open(io.BytesIO("да".encode("cp855")), candidates=iter(["utf-8", "cp855"]))
    assert (file.read(), file.result.encoding) == ("да", "cp855")


def test_our_open_can_tell_and_seek():
    rows = [f"{number} Тверь, закрыто на ремонт\n" for number in range(9000)]
    binary = io.BytesIO(b"skipped" + "".join(rows).encode("cp1251"))
    binary.seek(7)
    with sd.open(binary) as file:
        places = [(file.tell(), file.readline()) for _ in rows]
        for place, row in places[::-2999] + places[::2999]:
            file.seek(place)
            assert file.readline() == row
        file.seek(0, io.SEEK_END)
        assert file.read() == ""
        file.seek(0)
        assert list(file) == rows
    assert not binary.closed


def test_our_open_replaces_by_default_and_loses_nothing_when_strict():
    file = sd.open(io.BytesIO(DAMAGED))
    assert file.read() == DAMAGED.decode(errors="replace")
    assert file.replacements == [(DAMAGED.index(b"\xff"), b"\xff")]
    file = sd.open(io.BytesIO(DAMAGED), errors="strict")
    with pytest.raises(sd.DecodeError):
        file.read()
    assert file.read() == DAMAGED.decode(errors="ignore")


def test_our_open_refuses_bad_arguments_at_once(table):
    with pytest.raises(sd.UnknownEncodingError):
        sd.open(table, encoding="klingon")
    with pytest.raises(ValueError, match="newline"):
        sd.open(table, newline="x")
    with pytest.raises(FileNotFoundError):
        sd.open(table.with_name("missing"))
    with pytest.raises(TypeError, match='"rb"'):
        sd.open(io.StringIO())
    with pytest.raises(ValueError, match=r"Document\.encode"):
        sd.open(table, "w")


def test_the_result_before_a_read_is_that_of_the_file(table):
    with sd.open(table, "r", newline="") as file:
        assert file.result == sd.detect(table.read_bytes())
        assert file.read() == TABLE
        assert sum(file.encodings.values()) == table.stat().st_size


def test_the_buffer_is_the_text_in_utf8(table):
    with sd.open(table) as file:
        assert isinstance(file, io.TextIOWrapper)
        file.readline()
        file.seek(0)
        assert (file.encoding, file.buffer.read()) == ("utf-8", TABLE.encode())
        file.buffer.seek(2)
        assert file.buffer.read(4) == TABLE.encode()[2:6]
    assert file.closed
    with pytest.raises(ValueError, match="closed file"):
        file.readline()
    with sd.open(table).detach() as binary:
        assert binary.read() == TABLE.encode()


def test_characters_beyond_16_bits_survive_any_cut():
    text = "😀a" * 100_000
    file = sd.open(io.BytesIO(text.encode()))
    assert "".join(iter(lambda: file.read(999), "")) == text


def test_the_result_of_an_unread_pipe_claims_nothing():
    reading, writing = os.pipe()
    with sd.open(reading, "rt") as file, open(writing):
        assert file.result.confidence == 0


def test_a_file_waits_for_evidence_that_is_far_ahead(tmp_path):
    text = "id;miasto\n1;ą\n" + LOG_LINE * 10_000 + TEXTS["pl"]
    (path := tmp_path / "late").write_bytes(text.encode("iso8859-2"))
    with sd.open(path) as file:
        assert file.read() == path.read_text("detect") == text
    with open(path, encoding="detect") as file:
        assert "".join(file) == text


def test_a_member_of_a_streamed_tar_file(table):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.add(table, "table.csv")
    packed.seek(0)
    with tarfile.open(fileobj=packed, mode="r|gz") as archive:
        member = archive.extractfile(archive.next())
        assert sd.open(member, newline="").read() == TABLE


@pytest.mark.parametrize("mode", ["w", "w+"])
@pytest.mark.parametrize("opener", [open, codecs.open])
@pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")
def test_a_file_that_python_has_emptied_gets_utf8(table, opener, mode):
    copy = table.with_name("copy")
    with open(table, encoding="detect") as source, opener(copy, mode, encoding="detect") as file:
        for line in source:
            file.write(line.rstrip())
    assert copy.read_bytes() == TABLE.replace("\r\n", "").encode()


def test_every_way_to_write_all_of_a_file(table):
    table.write_text(table.read_text("detect"), "detect")
    assert table.read_text("utf-8") == TABLE.replace("\r\n", "\n")
    pandas.read_csv(table, encoding="detect").to_csv(table, encoding="detect", index=False)
    assert table.read_text("utf-8") == TABLE.replace("\r\n", "\n")
    with open(table, "r+", encoding="detect") as file:
        file.read()
        file.seek(0)
        file.truncate()
        file.write("да")
    with open(new := table.with_name("new"), "a", encoding="detect") as file:
        file.write("да")
    assert table.read_bytes() == new.read_bytes() == "да".encode("detect") == "да".encode()


@pytest.mark.parametrize("mode", ["r+", "a+"])
@pytest.mark.parametrize("steps", ["", "read", "readline", "read seek"])
def test_utf8_is_never_written_among_the_old_bytes(table, mode, steps):
    before = table.read_bytes()
    with open(table, mode, encoding="detect") as file:
        for step in steps.split():
            file.seek(0) if step == "seek" else getattr(file, step)()
        with pytest.raises(io.UnsupportedOperation, match="only into an empty file"):
            file.write("ещё")
    assert table.read_bytes() == before


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_compressed_file_is_written_but_not_appended_to(tmp_path, module):
    with module.open(path := tmp_path / "packed", "wt", encoding="detect") as file:
        file.write("Grüße\n")
    with module.open(path, "at", encoding="detect") as file, pytest.raises(io.UnsupportedOperation):
        file.write("more\n")
    assert module.decompress(path.read_bytes()) == "Grüße\n".encode()


FILLER = LOG_LINE * ((4 << 20) // len(LOG_LINE))
LATE_CZECH = f"č. 4\n{FILLER}{TEXTS['cs']}\n"


def test_all_of_a_file_settles_a_doubt_and_none_of_it_is_kept(tmp_path):
    (path := tmp_path / "late").write_bytes(LATE_CZECH.replace(FILLER, FILLER * 5).encode("cp1250"))
    sd.preload()
    with sd.open(path) as file:
        tracemalloc.start()
        first = file.readline()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (first, peak < 4 << 20) == ("č. 4\n", True)
        assert file.read().endswith(f"{TEXTS['cs']}\n")
        assert file.result == sd.detect(path.read_bytes())
        assert file.encodings == {"cp1250": path.stat().st_size}


@pytest.mark.parametrize(
    "parts",
    [
        [(f"č. 4\n{FILLER}", "cp1250")],
        [(f"{TEXTS['de']}\n", "utf-8"), (LATE_CZECH, "cp1250")],
        [(LATE_CZECH, "cp1250"), (f"{TEXTS['ru']}\n" * 3, "cp1251")],
        [(LATE_CZECH, "cp1250"), (f"\ufeff{TEXTS['ru']}\n", "utf-16-le")],
        [(f"谢谢\n{FILLER}{TEXTS['zh-Hans']}\n", "gbk")],
        [(f"{TEXTS['de']}\n" * 9 + LATE_CZECH, "cp1250")],
        [("Grüße aus Köln\n" * 3, "utf-8"), (f"její\n{FILLER}", "cp1250")],
        [(f"è\n{FILLER}", "cp1252"), ("д", "utf-8"), ("\xd0", "latin-1")],
        [(f"ע\n{FILLER}Grüße aus Köln\n", "utf-8")],
    ],
    ids=[
        *("no evidence", "after UTF-8", "two legacy", "before UTF-16", "like UTF-8"),
        *("in mid-file", "like cut UTF-8", "before cut UTF-8", "doubtful UTF-8"),
    ],
)
@pytest.mark.parametrize("is_packed", [False, True])
def test_looking_ahead_gives_what_holding_it_all_does(parts, is_packed):
    data = b"".join(text.encode(encoding) for text, encoding in parts)
    document = sd.read(data)
    binary = io.BytesIO(gzip.compress(data, 1) if is_packed else data)
    with sd.open(gzip.open(binary) if is_packed else binary, newline="") as file:
        assert file.result == document.result
        for _ in range(2):
            is_same = file.read() == document.text
            assert (is_same, file.result) == (True, document.result)
            file.seek(0)


def test_a_cut_last_character_is_damage_after_looking_ahead():
    data = b"\xe8\n" + f"{FILLER}да".encode()[:-1]
    assert sd.open(io.BytesIO(data)).read()[-3:] == "\nд\ufffd"


def test_nothing_is_kept_of_a_file_in_two_legacy_encodings_either():
    czech = LATE_CZECH.replace(FILLER, FILLER * 5).encode("cp1250")
    binary = io.BytesIO(czech + f"{TEXTS['ru']}\n".encode("cp1251") * 3)
    sd.preload()
    tracemalloc.start()
    first, *_, last = (line for line in sd.open(binary) if not line.isascii())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (first, last, peak < 6 << 20) == ("č. 4\n", f"{TEXTS['ru']}\n", True)


def test_what_is_added_after_looking_ahead_may_be_in_another_encoding(tmp_path):
    (path := tmp_path / "log").write_bytes(LATE_CZECH.encode("cp1250"))
    with sd.open(path) as file, open(path, "ab") as writer:
        assert file.readline() == "č. 4\n"
        writer.write(f"{TEXTS['ru']}\n".encode())
        writer.flush()
        is_same = file.read() == f"{FILLER}{TEXTS['cs']}\n{TEXTS['ru']}\n"
        assert is_same


def test_gzip_over_a_pipe_only_says_that_it_can_seek():
    reading, writing = os.pipe()

    def write():
        with open(writing, "wb") as pipe:
            pipe.write(gzip.compress(LATE_CZECH.encode("cp1250"), 1))

    (writer := threading.Thread(target=write)).start()
    with open(reading, "rb") as pipe, sd.open(gzip.open(pipe), max_delay=60) as file:
        assert (file.result.confidence, file.seekable()) == (0, False)
        is_same = file.read() == LATE_CZECH
        assert is_same
    writer.join()


def test_a_file_whose_seek_fails_holds_its_bytes():
    class Forward(io.BytesIO):
        def seek(self, *_):
            raise io.UnsupportedOperation

    file = sd.open(Forward(LATE_CZECH.encode("cp1250")))
    assert file.result.confidence == 0
    is_same = file.read() == LATE_CZECH
    assert is_same


def test_the_text_of_a_cut_archive_comes_before_its_error():
    packed = gzip.compress(LATE_CZECH.encode("cp1250"), 1)[:-4]
    lines = []
    with gzip.open(io.BytesIO(packed)) as archive, pytest.raises(EOFError):
        lines.extend(sd.open(archive))
    assert (lines[0], lines[-1]) == ("č. 4\n", f"{TEXTS['cs']}\n")
