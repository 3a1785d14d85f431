import subprocess
import sys

import numpy as np
import pytest
from stream_detect._model.lexicon import lexicon_probes

import stream_detect as sd
from stream_detect._encodings.records import ENCODINGS
from stream_detect._model import format, load
from training import lexicon
from training.repertoires import repertoire


def run_fresh(code):
    subprocess.run([sys.executable, "-c", "import sys, stream_detect as sd\n" + code], check=True)


def test_the_model_is_small_and_matches_the_records():
    assert format.PATH.stat().st_size <= 6_000_000
    model = load()
    assert set(model.records) == set(range(len(ENCODINGS)))
    assert model.repertoires == [repertoire(encoding) for encoding in ENCODINGS]


def test_ascii_and_ordinary_unicode_never_load_the_model():
    run_fresh("""
texts = ["plain\\n", "a\\0b c\\0de", "é", "déjà vu", "Привет", "你好", "ok 🎉", "5 €"]
texts.append("Łódź\\n" * 99)
for data in [text.encode() for text in texts] + ["Привет, мир".encode("utf-16-le")]:
    decoder = sd.Decoder()
    assert decoder.feed(data) + decoder.close() == data.decode(sd.detect(data).encoding)
    assert not {"numpy", "anyio"} & set(sys.modules), data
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


@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "flipped", "pickle"])
def test_a_damaged_model_is_a_clear_error(tmp_path, damage):
    path, data = tmp_path / "model.npz", format.PATH.read_bytes()
    if damage == "pickle":
        np.savez(path, **dict.fromkeys(format.Arrays._fields, np.array([{}])))
    elif damage != "missing":
        flipped = data[:1_500_000] + bytes([data[1_500_000] ^ 1]) + data[1_500_001:]
        path.write_bytes({"empty": b"", "cut": data[:9999], "flipped": flipped}[damage])
    with pytest.raises(sd.ModelError, match="missing or damaged"):
        format.read(path)


def test_writing_gives_the_same_bytes_each_time(tmp_path):
    arrays = format.Arrays(*[np.arange(9)] * len(format.Arrays._fields))
    format.write(arrays, tmp_path / "a.npz")
    format.write(format.read(tmp_path / "a.npz"), tmp_path / "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_the_lexicon_returns_what_was_packed_and_little_else():
    rng = np.random.default_rng(0)
    known, unknown = rng.integers(-(2**63), 2**63 - 1, (2, 200_000))
    levels = rng.integers(1, format.BONUS_LEVELS + 1, len(known))
    table = lexicon.pack(known, levels, np.ones(len(known)), 3 << 17)

    def look_up(hashes):
        slots, checks = lexicon_probes(hashes, len(table))
        return (np.bitwise_xor.reduce(table[slots]) ^ checks) + 1

    assert (look_up(known) == levels).all()
    assert (look_up(unknown) <= format.BONUS_LEVELS).mean() < 3e-4


def test_the_narrow_table_gives_ascii_the_costs_of_the_full_one():
    pairs = load().pairs
    for first in range(128):
        sample = bytes(byte for second in range(128) for byte in (first, second))
        context, rest = pairs.sums(sample + b"\xe9", len(sample) - 1)
        rows = pairs.rows(sample + b"\xe9")
        assert np.array_equal(context[pairs.ascii_column], rows[:-1].sum(axis=0))
        assert np.array_equal(rest, rows[-1])
