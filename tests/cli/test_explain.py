import shlex
from pathlib import Path

import pytest
from cli_support import JAPANESE, RUSSIAN, finished

from stream_detect._cli import explain


def test_explain_shows_a_line_as_each_rival_reads_it(cli):
    Path("menu").write_bytes(b"plain\n" * 20_000 + b"\x1b[1m: \xe0\xe1\n")
    code, out, _ = cli("explain", "menu")
    readings = [line.split() for line in out.splitlines() if line.startswith("    as ")]
    assert (code, len(readings) > 1) == (0, True)
    for _, name, _, *words in readings:
        assert words == ["\\x1b[1m:", b"\xe0\xe1".decode(name)]
    assert "neg/low/med/pos" not in out


def test_the_command_that_explain_offers_gives_the_first_reading(cli):
    Path("-a b").write_bytes(b"\xe0\xe1")
    _, out, _ = cli("explain", "--", "-a b")
    first = next(line for line in out.splitlines() if line.startswith("    as "))
    _, *arguments = shlex.split(out.partition("to settle it: ")[2])
    assert cli(*arguments) == (0, first.split()[-1], "")


def test_verbose_adds_the_statistics(cli):
    _, out, _ = cli("explain", "--verbose", "ja.txt")
    headings, best, *_ = out.split("\n\n")[1].splitlines()
    row = dict(zip(headings.split(), best.split(), strict=True))
    assert (row["encoding"], row["language"], row["machine"]) == ("euc_jp", "ja", "valid")


def test_explain_names_damage_a_false_declaration_and_each_part(cli):
    assert "first ff at byte" in cli("explain", "damaged.txt")[1]
    assert "declared as utf-8" in cli("explain", "--content-type=a/b;charset=utf-8", "ru.txt")[1]
    Path("mixed").write_bytes(RUSSIAN.encode("cp1251") * 3 + JAPANESE.encode())
    assert f"utf-8: {len(JAPANESE.encode()) - 1}" in cli("explain", "mixed")[1]


def test_the_answer_is_for_all_of_a_large_file(cli, monkeypatch):
    monkeypatch.setattr(explain, "_MOST_COMPARED", 1 << 20)
    Path("large").write_bytes(b"plain\n" * 200_000 + RUSSIAN.encode("koi8-r"))
    answer, limit, *_ = cli("explain", "large")[1].splitlines()
    assert answer.startswith("large: koi8-r")
    assert "first 1 MiB" in limit


def test_explain_reads_standard_input():
    assert finished("explain", "-", input=RUSSIAN.encode("cp866")).stdout.startswith(b"-: cp866")


@pytest.mark.parametrize(
    ("name", "code", "start"),
    [("ja.txt", 0, "ja.txt: euc_jp"), ("image.png", 0, "image.png: binary"), ("missing", 1, "")],
)
def test_explain_answers_as_detect_does(cli, name, code, start):
    status, out, _ = cli("explain", name)
    assert (status, out.startswith(start)) == (code, True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
@pytest.mark.parametrize("start", [b"", b"a"])
def test_the_cut_in_a_large_file_is_no_damage(cli, monkeypatch, encoding, start):
    monkeypatch.setattr(explain, "_MOST_COMPARED", 1 << 20)
    Path("large").write_bytes(start + JAPANESE.strip().encode(encoding) * 60_000)
    out = cli("explain", "large")[1]
    assert "first 1 MiB" in out
    assert "U+FFFD" not in out and "\ufffd" not in out
