"""Files whose encoding is in doubt or mixed, and the options that settle them."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from cli_support import BINARY, COMMAND, DAMAGED, TIMEOUT, files_under, plant, with_backups
from samples import FRENCH, JAPANESE, LOG_LINE, RUSSIAN, TEXTS

SHORT = b"\xe0\xe1"
UTF8 = {
    "hebrew": "שם".encode(),
    "marked": RUSSIAN.encode("utf-8-sig"),
    "coloured": f"\x1b[1m{RUSSIAN}\x1b[0m\n".encode(),
    "with a nul": f"{RUSSIAN}\n".encode() * 99 + b"\0",
    "plain": b"plain\n",
}


def statuses(out):
    return {Path(one["path"]).name: one["status"] for one in map(json.loads, out.splitlines())}


@pytest.mark.parametrize("hint", ["--encoding", "--candidates"])
def test_an_order_settles_doubt_and_nothing_else(cli, hint, either_size):
    others = {
        "russian": RUSSIAN.encode("cp1251"),
        "wide": f"{RUSSIAN}\n".encode("utf-16"),
        "damaged": DAMAGED,
        "partly UTF-8": f"{RUSSIAN}\n".encode() + SHORT,
    }
    old = UTF8 | others | {"short": SHORT, "greek": TEXTS["el"].encode("cp1253"), "png": BINARY}
    new = {"short": "ΰα".encode(), "greek": TEXTS["el"].encode()}
    plant(old)
    for _ in range(2):
        code, out, _ = cli("convert", "--in-place", "--json", hint, "cp1253", "tree", "tree/short")
        assert (code, files_under("tree")) == (1, with_backups(old, new))
        assert {name for name, one in statuses(out).items() if one == "refused"} == set(others)


def test_in_a_folder_an_order_must_be_a_plausible_reading(cli):
    # Both are in doubt, since nothing short of certainty will do here.
    old = {"russian": RUSSIAN.encode("cp1251"), "french": FRENCH.encode("cp1252")}
    plant(old)
    code, _, err = cli("convert", "--in-place", "--min-confidence=1", "-e", "cp1252", "tree")
    assert (code, "far likelier to be cp1251 than cp1252" in err) == (1, True)
    assert files_under("tree") == with_backups(old, {"french": FRENCH.encode()})


@pytest.mark.parametrize("text", [RUSSIAN, FRENCH])
def test_in_a_folder_an_order_does_not_hold_for_doubtful_utf16(cli, text):
    plant(old := {"wide": f"{text}\n".encode("utf-16-le")})
    code, _, err = cli("convert", "--in-place", "--min-confidence=1", "-e", "cp1251", "tree")
    assert (code, "likelier to be utf-16-le" in err, files_under("tree")) == (1, True, old)


def test_force_obeys_an_order_but_never_recodes_utf8(cli, either_size):
    old = UTF8 | {"russian": RUSSIAN.encode("cp1251")}
    plant(old)
    names = [f"tree/{name}" for name in old]
    for _ in range(2):
        assert cli("convert", "--in-place", "--force", "-e", "koi8-r", *names)[0] == 0
        new = {"russian": old["russian"].decode("koi8-r").encode()}
        assert files_under("tree") == with_backups(old, new)
    assert cli("cat", "--force", "-e", "cp1255", "tree/hebrew", "-o", "tree/hebrew")[0] == 0
    assert Path("tree/hebrew").read_bytes() == UTF8["hebrew"]


@pytest.mark.parametrize(
    ("encoding", "order"),
    [("cp1252", "latin-1"), ("utf-16-be", "utf-16-be"), ("utf-16", "utf-16"), ("utf-7", "utf-7")],
)
def test_an_order_that_reads_the_same_text_is_no_contradiction(cli, encoding, order):
    plant({"file": f"{FRENCH}\n".encode(encoding)})
    assert cli("convert", "--in-place", "-e", order, "tree")[0] == 0
    assert Path("tree/file").read_bytes() == f"{FRENCH}\n".encode()


def test_a_declaration_does_not_get_valid_utf8_recoded(cli):
    page = '<html><meta charset="gbk"><p>目录'.encode("gbk")
    plant({"page.html": page})
    cli("convert", "--in-place", "--force", "tree")
    assert files_under("tree")["page.html"].endswith("目录".encode("gbk"))


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("text", [RUSSIAN, "plain"])
def test_utf8_gets_only_its_declaration_corrected(cli, text, bom, either_size):
    feed = f'{bom}<?xml version="1.0" encoding="koi8-r"?><a>{text}</a>'.encode()
    plant({"feed": feed})
    assert "only a declaration" in cli("convert", "--in-place", "tree")[1]
    new = {"feed": feed.replace(b"koi8-r", b"utf-8")}
    assert files_under("tree") == with_backups({"feed": feed}, new)


@pytest.mark.parametrize("command", ["convert --in-place log", "cat log -o log"])
def test_several_encodings_need_mixed(cli, command):
    parts = [(RUSSIAN, "cp1251"), (JAPANESE, "utf-8"), (FRENCH, "cp1252")]
    old = b"".join(f"{text}\n".encode(encoding) * 5 for text, encoding in parts)
    Path("log").write_bytes(old)
    code, _, err = cli(*command.split())
    assert (code, "--mixed" in err, Path("log").read_bytes()) == (1, True, old)
    assert cli(*command.split(), "--mixed")[0] == 0
    assert Path("log").read_text("utf-8") == "".join(f"{text}\n" * 5 for text, _ in parts)


def test_each_part_of_a_mixed_file_must_be_sure_or_ordered(cli):
    old = f"{JAPANESE}\n".encode() * 3 + SHORT + b"\n"
    Path("log").write_bytes(old)
    assert (cli("convert", "--in-place", "--mixed", "log")[0], Path("log").read_bytes()) == (1, old)
    assert cli("convert", "--in-place", "--mixed", "-e", "cp1251", "log")[0] == 0
    assert Path("log").read_text("utf-8") == f"{JAPANESE}\n" * 3 + "аб\n"


@pytest.mark.parametrize("mixed", [[], ["--mixed"]])
def test_two_similar_encodings_are_never_read_as_one(cli, mixed):
    polish = f"{TEXTS['pl']}\n"
    old = polish.encode("cp1250") * 100 + polish.encode("iso8859-2") * 20
    Path("both").write_bytes(old)
    cli("convert", "--in-place", "both", *mixed)
    assert Path("both").read_bytes() in (old, polish.encode() * 120 if mixed else old)


def test_min_confidence_moves_the_bar_both_ways(cli):
    assert cli("convert", "--in-place", "--min-confidence", "100%", "ru.txt")[0] == 1
    assert cli("convert", "--in-place", "--min-confidence", "0", "short.txt")[0] == 0
    assert Path("short.txt.orig").read_bytes() == SHORT
    assert cli("convert", "--in-place", "--min-confidence=0", "--force", "damaged.txt")[0] == 1


@pytest.mark.parametrize("command", ["convert --in-place", "cat -o late", "cat"])
def test_a_doubt_waits_for_the_end_of_a_file(cli, command, either_size):
    text = "ok, да\n" + LOG_LINE * 10_000 + f"{RUSSIAN}\n" * 3
    Path("late").write_bytes(text.encode("cp866"))
    code, out, err = cli(*command.split(), "late")
    assert (code, err) == (0, "")
    assert (out if command == "cat" else Path("late").read_text("utf-8")) == text


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("convert --in-place tree", "tree/deep/it's short"),
        ("convert --in-place --no-backup tree", "tree/deep/it's short"),
        ("convert --out out tree", "out/deep/it's short"),
        ('cat "tree/deep/it\'s short" -o "tree/deep/it\'s short"', "tree/deep/it's short"),
    ],
)
def test_the_rivals_are_shown_and_the_command_that_is_offered_works(cli, command, result):
    data = b"first line\nname: " + SHORT + b"\n"
    plant({"deep/it's short": data})
    code, _, err = cli(*shlex.split(command))
    *rivals, advice = [line.strip() for line in err.splitlines() if line.startswith(" ")]
    assert (code, len(rivals) > 1) == (1, True)
    for rival in rivals:
        assert rival.endswith("name: " + SHORT.decode(rival.split()[1]))
    assert cli(*shlex.split(advice.removeprefix("to settle it: stream-detect ")))[0] == 0
    assert Path(f"{result}.orig").exists() == (not {"--no-backup", "--out"} & set(command.split()))
    assert Path(result).read_text("utf-8") == data.decode(rivals[0].split()[1])


@pytest.mark.parametrize("start", [b"", f"{JAPANESE}\n".encode()], ids=["alone", "after UTF-8"])
def test_looking_ahead_does_not_make_a_guess_sure(cli, start):
    old = start + b"Pawe\xb3\n" + LOG_LINE.encode() * 40_000
    plant({"log": old})
    code, _, err = cli("convert", "--in-place", "--mixed", "tree")
    assert (code, "sure of" in err, files_under("tree")) == (1, True, {"log": old})


def pasted(report):
    """Run the one command of a report in a real shell, and return its exit code and output."""
    [command] = re.findall(r"(?m)^    .*: stream-detect (.*)", report)
    line = f"{shlex.join(COMMAND)} {command}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, timeout=TIMEOUT)
    return done.returncode, done.stdout


NAME = b"name: Pawe\xb3\n"
IN_UTF8, IN_CP1251 = (f"{RUSSIAN}\n".encode(one) * 9 for one in ("utf-8", "cp1251"))
#: Each has a name, its bytes, the options of the run, and text that must come of it.
TO_SETTLE = {
    "after UTF-8": ("a", IN_UTF8 + NAME, "", RUSSIAN),
    "before UTF-16": ("a", b"a line\n" * 50 + NAME + f"{RUSSIAN}\n".encode("utf-16"), "", RUSSIAN),
    "sure parts": ("a", IN_CP1251 + f"{FRENCH}\n".encode("cp1252") * 9, "", FRENCH),
    "a doubtful part": (
        "a",
        IN_CP1251 + "déjà vu à l'hôtel\n".encode("cp1252"),
        "--mixed --min-confidence=1",
        RUSSIAN,
    ),
    "a refused format": ("a.properties", NAME, "", "name: Pawe"),
    "hints": ("a", IN_UTF8 + NAME, "--candidates cp1250,cp1252,utf-8 --min-confidence 1", RUSSIAN),
    "a name that is not UTF-8": (os.fsdecode(b"caf\xe9 100%s\\n'"), NAME, "", "name: Pawe"),
    "a name with controls": ("a\u3000\x1b[2J\n$(b)\n", NAME, "", "name: Pawe"),
}


@pytest.mark.parametrize("case", TO_SETTLE)
def test_each_command_that_is_offered_works_when_pasted(cli, case):
    name, old, options, text = TO_SETTLE[case]
    plant({name: old})
    code, _, err = cli("convert", "--in-place", *options.split(), "tree")
    names = re.findall(r"(?m)^    as (\S+)", err)
    assert (code, len(names)) == (1, len(set(names)))
    assert ("to settle it" in err) == ("--force" not in err) == (case != "a refused format")
    assert pasted(err)[0] == 0
    new = files_under("tree")
    assert (text in new[name].decode(), new[f"{name}.orig"]) == (True, old)


def test_what_no_option_converts_can_still_be_looked_at(cli):
    err = cli("convert", "--in-place", "damaged.txt")[2]
    assert ("to settle it" in err, pasted(err)) == (
        False,
        (0, DAMAGED.decode(errors="replace").encode()),
    )


def test_no_command_is_offered_while_the_backup_is_in_the_way(cli):
    plant({"a": NAME, "a.orig": b"other"})
    err = cli("convert", "--in-place", "tree")[2]
    assert ("a.orig exists" in err, "to settle it" in err) == (True, False)


def test_the_command_that_explain_offers_spares_utf8(cli):
    plant({"a": IN_UTF8 + NAME})
    out = cli("explain", "tree/a")[1]
    first = re.search(r"(?m)^    as \S+ \S+ +(.*)", out)[1]
    assert pasted(out) == (0, IN_UTF8 + f"{first}\n".encode())


def test_rivals_that_differ_on_different_lines_are_each_listed_once(cli):
    lines = [b"\xe8", b"J\xf6rg paid 5 \xa4"]
    plant({"a": b"\n".join(lines)})
    options = "--candidates", "cp1252,cp1250,iso8859-15", "--min-confidence=1"
    rivals = json.loads(cli("convert", "-n", "--json", *options, "tree")[1])["rivals"]
    assert sorted(one["encoding"] for one in rivals) == ["cp1250", "cp1252", "iso8859-15"]
    for one in rivals:
        assert set(one["sample"].split(" | ")) == {line.decode(one["encoding"]) for line in lines}


GERMAN = "Größe ändern, schön"
#: Each has bytes, and its text with a place for the line that is shown.
BESIDE_UNICODE = {
    "an odd rival": (
        f"{GERMAN}\n".encode() + b"FMT  Ausgabe f\xfcr\n",
        f"{GERMAN}\n{{}}\n",
    ),
    "the same line": (f"{GERMAN}\n{GERMAN}; ".encode() + b"name: 5 \xbe\n", f"{GERMAN}\n{{}}\n"),
    "after UTF-8": (IN_UTF8 + NAME, f"{IN_UTF8.decode()}{{}}\n"),
    "a rival that is junk": (b"name: \x8f\xe3\xaa\n" + "20 °C\n".encode("utf-16"), "{}\n20 °C\n"),
}


@pytest.mark.parametrize(
    "command",
    [
        "explain a",
        "convert --in-place --no-backup --min-confidence=1 a",
        "cat --no-backup --min-confidence=1 a -o a",
    ],
)
@pytest.mark.parametrize("case", BESIDE_UNICODE)
def test_choosing_any_listed_reading_gives_its_sample(cli, command, case, either_size):
    old, text = BESIDE_UNICODE[case]
    Path("a").write_bytes(old)
    report = "".join(cli(*command.split())[1:])
    rivals = re.findall(r"(?m)^    as (\S+) \S+ +(.*)", report)
    assert rivals or (case, command) == ("an odd rival", "explain a")
    for name, sample in rivals:
        Path("a").write_bytes(old)
        offered = re.search("to settle it: stream-detect (.*)", report)[1]
        code, out, _ = cli(*offered.replace(rivals[0][0], name).split())
        new = out if command == "explain a" else Path("a").read_text("utf-8")
        assert (code, new) == (0, text.format(sample))
        assert sample.startswith(GERMAN) == (case == "the same line")


def test_a_doubt_deep_in_a_large_file_of_utf8_is_shown(cli, monkeypatch):
    monkeypatch.setattr("stream_detect._cli.rivals._MOST_COMPARED", 1 << 17)
    around = "".join(f"{number} {RUSSIAN}\n" for number in range(5000)).encode()
    Path("a").write_bytes(around + NAME + around)
    rivals = json.loads(cli("convert", "-n", "--json", "a")[1])["rivals"]
    assert [one["sample"] for one in rivals[:2]] == ["name: Paweł", "name: Pawe³"]


def test_the_best_reading_is_seen_with_the_same_hints(cli):
    err = cli("convert", "--in-place", "--mixed", "--language=de", "damaged.txt")[2]
    assert "best reading: stream-detect cat --mixed --language de damaged.txt\n" in err
