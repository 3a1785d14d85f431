import codecs
import csv
import io
import os
import tarfile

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
        pytest.raises(io.UnsupportedOperation, match="only reads"),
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
