import json
import subprocess
import sys
from array import array

import numpy as np
import pytest

import stream_detect as sd
from stream_detect._encodings.records import ENCODINGS, INDEX, Kind
from stream_detect._model import format, load
from stream_detect._probers.sequences import ascii_pair_table, pair_table, sequence_model
from stream_detect._probers.words import Lexicon
from training import lexicon, priors
from training.priors import Hypothesis
from training.repertoires import repertoire


def run_fresh(code):
    subprocess.run([sys.executable, "-c", "import sys, stream_detect as sd\n" + code], check=True)


def hypotheses():
    model, (facts, _) = load(), format.read(format.PATH)
    return [
        Hypothesis(ENCODINGS[INDEX[model.names[encoding]]], *json.loads(variant))
        for encoding, variant in zip(model.encoding_of, facts["variants"], strict=False)
    ]


def test_the_model_was_trained_on_these_records_and_priors():
    model = load()
    assert sorted(model.names) == sorted(INDEX)
    assert model.arrays["priors"].tolist() == priors.costs(hypotheses()).tolist()
    known = {(one.encoding.name, one.language) for one in hypotheses()}
    assert known >= {(one.name, tag) for one in ENCODINGS for tag in one.languages.split()}


def test_the_model_stays_small():
    assert format.PATH.stat().st_size <= 20_000_000


def test_a_row_of_a_table_costs_the_same_in_every_single_byte_encoding_that_has_it():
    row = b" '\xe4'='\xe9' \xe0\xe1\xe2 "
    tables = {
        one.encoding.name: sequence_model().cost(number, row)
        for number, one in enumerate(hypotheses())
        if one.spelling == "table"
    }
    assert tables.keys() == {one.name for one in ENCODINGS if one.kind is not Kind.MULTI_BYTE}
    assert {
        tables[one.name]
        for one in ENCODINGS
        if one.kind is Kind.SINGLE_BYTE and all(repertoire(one)[b].isprintable() for b in row)
        if "\ufffd" not in row.decode(one.name, "replace")
    } == {tables["cp1252"]}


def test_ascii_and_ordinary_unicode_never_load_the_model():
    run_fresh("""
from stream_detect._model import load
texts = ["plain\\n", "é", "déjà vu", "Привет", "你好", "ok 🎉", "5 €", "Łódź\\n" * 99]
for data in [text.encode() for text in texts]:
    assert data.decode(sd.detect(data).encoding) == data.decode()
    assert load.cache_info().currsize == 0, data
""")


def test_ascii_and_ordinary_unicode_import_nothing_large():
    run_fresh("""
texts = ["plain\\n", "a\\0b c\\0de", "é", "déjà vu", "Привет", "你好", "ok 🎉", "5 €"]
texts.append("Łódź\\n" * 99)
for data in [text.encode() for text in texts] + ["Привет, мир".encode("utf-16-le")]:
    decoder = sd.Decoder()
    assert decoder.feed(data) + decoder.close() == data.decode(sd.detect(data).encoding)
    assert not {"numpy", "anyio"} & set(sys.modules), data
""")


def test_numpy_is_needed_only_for_training():
    run_fresh("""
sys.modules["numpy"] = None
for text, encoding in ("Привет, мир", "koi8-r"), ("你好，世界", "gbk"), ("Привет", "utf-16-le"):
    data, decoder = text.encode(encoding), sd.Decoder()
    assert decoder.feed(data) + decoder.close() == data.decode(sd.detect(data).encoding) == text
""")


def test_threads_share_the_model_from_first_use():
    run_fresh("""
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
text = "Вчера вечером Яков долго гулял по набережной и рассказывал истории"
cases = [text[n:].encode(name) for n in range(30) for name in ("cp1251", "koi8-r", "cp866")] * 3
with ThreadPoolExecutor(8) as pool:
    together = list(pool.map(sd.detect, cases))
assert together == [sd.detect(data) for data in cases]
assert [result.encoding for result in together[:3]] == ["cp1251", "koi8-r", "cp866"]
""")


@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "flipped"])
def test_a_damaged_model_is_a_clear_error(tmp_path, damage):
    path, data = tmp_path / "model.bin", format.PATH.read_bytes()
    if damage != "missing":
        flipped = data[:1_500_000] + bytes([data[1_500_000] ^ 1]) + data[1_500_001:]
        path.write_bytes({"empty": b"", "cut": data[:9999], "flipped": flipped}[damage])
    with pytest.raises(sd.ModelError, match="missing or damaged"):
        format.read(path)


@pytest.mark.parametrize("at", range(12))
def test_the_checksum_covers_the_first_bytes_too(tmp_path, at):
    path, data = tmp_path / "model.bin", bytearray(format.PATH.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)
    with pytest.raises(sd.ModelError, match="wrong checksum"):
        format.read(path)


def test_writing_what_was_read_gives_the_same_file(tmp_path):
    format.write(*format.read(format.PATH), tmp_path / "model.bin")
    assert (tmp_path / "model.bin").read_bytes() == format.PATH.read_bytes()


def test_the_lexicon_returns_what_was_packed_and_little_else():
    rng = np.random.default_rng(0)
    known, unknown = rng.integers(-(2**63), 2**63 - 1, (2, 200_000))
    levels = rng.integers(1, format.BONUS_LEVELS + 1, len(known))
    table = Lexicon(lexicon.pack(known, levels, np.ones(len(known)), 3 << 17).data)

    def bonuses(hashes):
        return np.array(list(map(table.bonus, hashes.view(np.uint64).tolist())))

    assert (bonuses(known) == levels * format.BONUS_STEP).all()
    assert (bonuses(unknown) > 0).mean() < 3e-4


def test_the_narrow_table_gives_ascii_the_costs_of_the_full_one():
    columns = load().arrays["ascii_columns"].tolist()
    full, narrow = array("H", [0] * len(columns)), array("H", [0] * (max(columns) + 1))
    for first in range(128):
        sample = bytes(byte for second in range(128) for byte in (first, second))
        pair_table().add_up(sample, full)
        ascii_pair_table().add_up(sample, narrow)
        assert [narrow[column] for column in columns] == full.tolist()
    assert len(narrow) < len(full) / 2
