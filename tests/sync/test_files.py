import codecs
import csv
import io

import pandas
import pytest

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
    with pytest.raises(ValueError, match="errors must be"):
        io.TextIOWrapper(io.BytesIO(DAMAGED), "detect", "ignore")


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


def test_iter_decode_gives_text_and_its_result():
    texts = sd.iter_decode(bytes([byte]) for byte in TABLE.encode("cp866"))
    pieces = list(texts)
    assert all(pieces)
    assert "".join(pieces) == TABLE
    assert (texts.result.encoding, texts.replacements) == ("cp866", [])


def test_iter_decode_reads_no_further_than_it_must():
    chunks = iter([b"first line\n", b"second line\n"])
    assert next(sd.iter_decode(chunks)) == "first line\n"
    assert list(chunks) == [b"second line\n"]


@pytest.mark.parametrize("size", [1, 1000])
def test_iter_decode_raises_after_the_text_before_a_fault(size):
    chunks = [DAMAGED[start : start + size] for start in range(0, len(DAMAGED), size)]
    pieces = []
    with pytest.raises(sd.DecodeError):
        pieces.extend(sd.iter_decode(chunks, errors="strict"))
    assert "".join(pieces) == DAMAGED.partition(b"\xff")[0].decode()


def test_iter_decode_gives_held_text_before_the_sources_error():
    def chunks():
        yield "Un café, s'il vous plaît".encode("cp1252")
        raise ConnectionResetError

    pieces = []
    with pytest.raises(ConnectionResetError):
        pieces.extend(sd.iter_decode(chunks()))
    assert "".join(pieces) == "Un café, s'il vous plaît"


def test_iter_decode_refuses_bad_arguments_at_once():
    with pytest.raises(TypeError, match="iterable of chunks"):
        sd.iter_decode(b"bytes")
    with pytest.raises(sd.UnknownEncodingError):
        sd.iter_decode([], encoding="klingon")
