"""The sure files of a run as evidence for the doubtful ones."""

import json
from pathlib import Path

import pytest
from cli_support import files_under, finished, plant
from samples import RUSSIAN, TEXTS

WORD = "Пук\n"


def sure(folder, encoding, text=RUSSIAN, count=8):
    return {f"{folder}/{encoding}-{number}": text.encode(encoding) for number in range(count)}


def record_of(cli, name, *options):
    records = map(json.loads, cli("convert", "-n", "--json", "tree", *options)[1].splitlines())
    return next(one for one in records if one["path"] == f"tree/{name}")


@pytest.mark.parametrize("folder", ["a/b", "a", ".", "a/sibling"])
def test_the_nearest_folder_with_sure_files_settles_a_doubt(cli, folder, either_size):
    plant({"a/b/0": WORD.encode("cp866")})
    assert record_of(cli, "a/b/0")["status"] == "unsure"
    plant(sure(folder, "cp866"))
    code, out, _ = cli("convert", "--in-place", "tree")
    assert (code, "cp866 (settled by its neighbours): 1" in out) == (0, True)
    assert Path("tree/a/b/0").read_bytes() == WORD.encode()
    assert Path("tree/a/b/0.orig").read_bytes() == WORD.encode("cp866")


def test_its_own_folder_outweighs_any_number_further_up(cli):
    plant({"a/0": WORD.encode("cp866")} | sure("a", "cp866"))
    plant(sure(".", "cp737", TEXTS["el"], 50) | sure("a/deeper", "cp737", TEXTS["el"], 50))
    record = record_of(cli, "a/0")
    assert (record["encoding"], record["reason"]) == ("cp866", "settled by its neighbours")


def test_a_folder_of_translations_says_little_but_orders_the_rivals(cli):
    plant({"0": WORD.encode("cp866")} | sure(".", "cp866"))
    plant(sure(".", "euc_jp", TEXTS["ja"], 2) | sure(".", "cp1250", TEXTS["pl"]))
    record = record_of(cli, "0")
    assert (record["status"], record["rivals"][0]["sample"]) == ("unsure", WORD.strip())
    assert "--encoding cp866 " in cli("convert", "-n", "tree")[2]


def test_a_minority_does_not_settle_even_the_likeliest_reading(cli):
    plant({"0": WORD.encode("cp866")} | sure(".", "cp737", TEXTS["el"]))
    plant(sure(".", "cp1250", TEXTS["pl"], 9))
    assert record_of(cli, "0", "--min-confidence", "0.9")["status"] == "unsure"


@pytest.mark.parametrize(("encoding", "language"), [("cp874", "th"), ("cp866", "ru")])
def test_no_number_of_neighbours_overrules_a_foreign_file(cli, encoding, language):
    texts = ["/* Copyright © 2005 Foo */", "(©)", "Foo®", "a » b", "Jörg", "20°C"]
    foreign = {str(number): text for number, text in enumerate(texts)}
    plant({name: text.encode("cp1252") for name, text in foreign.items()})
    plant(sure(".", encoding, TEXTS[language], 300))
    cli("convert", "tree", "--out", "out")
    written = {name: data.decode() for name, data in files_under("out").items() if name in foreign}
    assert "0" in written
    assert written.items() <= foreign.items()


def test_a_settled_file_must_still_pass_the_other_tests(cli):
    plant({"0.bat": WORD.encode("cp866")} | sure(".", "cp866"))
    record = record_of(cli, "0.bat")
    assert (record["status"], record["encoding"]) == ("refused", "cp866")


def test_a_dry_run_and_several_processes_give_the_same_answers(cli):
    plant({f"{number}/0": WORD.encode("cp866") for number in range(4)} | sure("2", "cp866"))
    rehearsal = cli("convert", "--dry-run", "--json", "--jobs=1", "tree")
    done = finished("convert", "--in-place", "--json", "--jobs=3", "tree", encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == rehearsal
    assert done.stdout.count("settled by its neighbours") == 4


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_what_a_first_run_refused_settles_nothing_in_a_second(cli, options):
    words = {f"word-{word}": f"{word}\n".encode("cp1251") for word in ("ООО", "ИНН", "я")}
    plant(words | sure(".", "cp1251", count=30) | {"run.bat": RUSSIAN.encode("cp866")})
    cli("convert", "--in-place", "--no-backup", "tree")
    left = {name: data for name, data in files_under("tree").items() if data == words.get(name)}
    cli("convert", "--in-place", "tree", *options)
    assert left
    assert left.items() <= files_under("tree").items()
