"""The files that `convert` and `cat FILE -o FILE` must leave, and their look-alikes."""

import array
import codecs
import json
import pickle
import random
import struct
from pathlib import Path

import pytest
from cli_support import files_under, plant, with_backups
from samples import FRENCH, JAPANESE, RUSSIAN, TEXTS

from stream_detect._cli import inputs

BODY = f"{RUSSIAN}\n"
FRENCH_BODY = f"{FRENCH}\n" * 3


def outcome_of(cli, name, data, *options):
    """Convert a folder with this one file, and see that a file which is left has not changed."""
    plant({name: data})
    code, out, _ = cli("convert", "--in-place", "--json", "tree", *options)
    record = json.loads(out)
    assert code == (record["status"] in ("refused", "unsure"))
    if record["status"] != "converted":
        assert files_under("tree") == {name: data}
    return record


def numbers(kind, low, high):
    return array.array(kind, random.Random(0).choices(range(low, high), k=500)).tobytes()


BINARY_FILES = {
    "terminfo": struct.pack("<6h", 282, 44, 38, 7, 3, 9)
    + b"vt100|dec vt100 with advanced video\0\0\1\0\0\1P\0\x08\0\x18\0"
    + b"\xff\xff" * 40
    + b"\x1b[H\x1b[J$<50>\0\x1b[K$<3>\0" * 9,
    "pgm": b"P5\n16 16\n255\n" + BODY.encode("cp1251") * 2,
    "pdf after a blank line": b"\r\n%PDF-1.4\n1 0 obj\n(" + BODY.encode("cp1251") + b")\nendobj\n",
    "dbf": b"\3\x7b\1\1\2\0\0\0A\0\x80\0" + bytes(20) + b"NAME\0\0\r " + BODY.encode("cp1251"),
    "bmp": b"BM6\1\0\0\0\0\0\x006\0\0\0(\0\0\0" + BODY.encode("cp1251") * 3,
    "16-bit numbers": numbers("H", 1040, 1104),
    "16-bit numbers like kana": numbers("H", 0x3042, 0x3090),
    "32-bit numbers": numbers("I", 224, 256),
    "pickle": pickle.dumps([BODY, 1, 2], protocol=2),
    "sound": b".snd\0\0\0\x18\0\0\1\xf4\0\0\0\1\0\0\x1f@\0\0\0\1" + numbers("B", 200, 256),
}


@pytest.mark.parametrize("options", [[], ["-e", "cp1251"], ["-e", "cp1251", "--force"]])
@pytest.mark.parametrize("kind", BINARY_FILES)
def test_binary_files_stay_whatever_is_ordered(cli, kind, options):
    assert outcome_of(cli, "file", BINARY_FILES[kind], *options)["status"] == "binary"
    assert cli("cat", "tree/file", "-o", "tree/file", *options[:2])[0] == 1
    assert files_under("tree") == {"file": BINARY_FILES[kind]}
    assert cli("check", "tree") == (0, "", "")


@pytest.mark.parametrize("options", [[], ["-e", "cp1251"]])
def test_an_array_of_bytes_is_not_taken_for_one_long_word(cli, options):
    assert outcome_of(cli, "file", numbers("B", 224, 256), *options)["status"] != "converted"


def test_force_converts_text_with_nuls_only_if_it_is_named(cli):
    text = f"{RUSSIAN}\0" * 3
    assert outcome_of(cli, "file", text.encode("cp1251"), "--force")["status"] == "refused"
    assert cli("convert", "--in-place", "--force", "tree/file")[0] == 0
    assert Path("tree/file").read_bytes() == text.encode()


def records(count):
    names = ["Иванов Пётр", "Смирнова Анна", "Кузнецов Яков"] * count
    return "".join(f"{number:05}{name:30}{RUSSIAN}\r\n" for number, name in enumerate(names))


#: Each has a name, a text that is saved as cp1251, and a part of the reason for leaving it.
SELF_DESCRIBING = [
    ("mail.eml", f"Content-Type: text/plain;\n\tcharset=windows-1251\n\n{BODY}", "line 2"),
    ("dump.sql", f"/*!40101 SET NAMES cp1251 */;\n-- {BODY}", "line 1"),
    ("wrong.sql", f"SET NAMES latin1;\n-- {BODY}", "line 1"),
    ("pg.sql", f"-- {BODY}SET client_encoding = 'WIN1251';\n", "line 2"),
    ("table.sql", f"-- {BODY}CREATE TABLE t (a text) DEFAULT CHARACTER SET cp1251;\n", "line 2"),
    ("oracle.sql", f"-- character set CL8MSWIN1251\n-- {BODY}", "line 1"),
    ("a.tex", f"\\usepackage[cp1251]{{inputenc}}\n{BODY}", "inputenc"),
    ("b.tex", f"\\usepackage[ansinew]{{inputenc}}\n{BODY}", "inputenc"),
    ("c.tex", f"\\documentclass[russian,cp1251]{{report}}\n{BODY}", "documentclass"),
    ("a.vim", f'scriptencoding cp1251\n" {BODY}', "scriptencoding"),
    ("a.jsp", f'<%@ page pageEncoding="Cp1251" %>\n{BODY}', "pageEncoding"),
    ("a.vcf", f"BEGIN:VCARD\nNOTE;CHARSET=WINDOWS-1251:{BODY}END:VCARD\n", "line 2"),
    ("a.pod", f"=encoding cp1251\n\n{BODY}", "=encoding"),
    ("a.ofx", f"OFXHEADER:100\nCHARSET:1251\n\n{BODY}", "line 2"),
    ("run.txt", f"@chcp 1251\necho {BODY}", "chcp"),
    ("a.c", f'/* {BODY} */\nsetlocale(LC_ALL, "ru_RU.CP1251");\n', "line 3"),
    (
        "a.el",
        f";; {BODY}\n\n;; Local Variables:\n;; coding: cyrillic-iso-8bit\n;; End:\n",
        "line 5",
    ),
    ("a.php", f"<?php echo '<meta charset=\"windows-1251\">';\n// {BODY}", "line 1"),
    ("b.php", f"<?php header('Content-Type: text/html; charset=cp1251') ?>\n{BODY}", "line 1"),
    ("a.yaml", f"# output_encoding: cp1251\ntitle: {BODY}", "output_encoding"),
    ("old-mac.txt", f"{RUSSIAN}\r{RUSSIAN}\rcharset=cp1251\r", "line 3"),
    ("a.rtf", f"{{\\rtf1\\ansi\\ansicpg1251 {BODY}}}", "RTF"),
    ("a.ps", f"%!PS-Adobe-3.0\n({RUSSIAN}) show\n", "PostScript"),
    ("session", f'a:1:{{s:4:"text";s:{len(RUSSIAN)}:"{RUSSIAN}";}}', "PHP"),
    ("wp.sql", f"INSERT INTO o VALUES ('s:{len(RUSSIAN)}:\\\"{RUSSIAN}\\\";');\n", "PHP"),
    ("repo.dump", f"Node-path: a\nContent-length: {len(BODY)}\n\n{BODY}", "Content-Length"),
    ("a.mrc", f"00200nam  2200037   4500245012000000\x1e10\x1fa{RUSSIAN}\x1e\x1d", "U+001E"),
    ("a.dat", f"HEADER\r\n{records(2)}TRAILER 6\r\n", "fixed number of bytes"),
    ("a.asc", f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{BODY}", "PGP"),
    ("a.js", f"// {BODY}// SIG // Begin signature block\n", "Authenticode"),
    ("a.properties", f"title={BODY}", ".properties"),
    ("SETUP.BAT", f"echo {BODY}", ".bat"),
    ("settings", f'REGEDIT4\n\n"Title"="{RUSSIAN}"\n', "registry"),
    ("a.ps1", f"# {BODY}", "--bom"),
]


@pytest.mark.parametrize(
    ("name", "text", "reason"), SELF_DESCRIBING, ids=[case[0] for case in SELF_DESCRIBING]
)
def test_a_file_that_describes_its_bytes_needs_force(cli, name, text, reason):
    old = text.encode("cp1251")
    record = outcome_of(cli, name, old)
    assert (record["status"], reason in record["reason"]) == ("refused", True)
    code, _, err = cli("cat", f"tree/{name}", "-o", f"tree/{name}", "-e", "cp1251")
    assert (code, reason in err, files_under("tree")) == (1, True, {name: old})
    assert outcome_of(cli, name, old, "--force")["status"] == "converted"
    assert files_under("tree") == with_backups({name: old}, {name: text.encode()})


@pytest.mark.parametrize(
    ("line", "text", "encoding"),
    [
        ("charset=iso-8859-1", FRENCH_BODY, "cp1252"),
        ("charset=ISO_8859-2", f"{TEXTS['pl']}\n" * 3, "cp1250"),
        ("encoding: Shift_JIS", JAPANESE, "cp932"),
        ("Content-Type: text/plain; charset=ISO-2022-JP", JAPANESE, "iso2022_jp"),
        ('"encoding": "UTF-16"', BODY, "utf-16"),
        ("default_charset = koi8r", BODY, "koi8-r"),
    ],
)
def test_the_old_encoding_is_known_by_any_of_its_names(cli, line, text, encoding):
    record = outcome_of(cli, "file", f"{line}\n{text}".encode(encoding))
    assert "would still name the old encoding" in record["reason"]


@pytest.mark.parametrize("value", [[FRENCH_BODY], {"text": FRENCH_BODY}, FRENCH_BODY])
def test_a_pickle_of_plain_text_still_loads(cli, value):
    assert "pickle" in outcome_of(cli, "file", pickle.dumps(value, protocol=0))["reason"]


@pytest.mark.parametrize("shift", range(0, 24, 5))
def test_a_label_is_found_late_in_a_large_file_and_across_its_chunks(cli, monkeypatch, shift):
    monkeypatch.setattr(inputs, "LARGEST_KEPT", 0)
    lines = (inputs.CHUNK_SIZE - 100) // len(BODY)
    text = (BODY * lines).ljust(inputs.CHUNK_SIZE - shift) + "charset=windows-1251\n"
    assert f"line {lines + 1} " in outcome_of(cli, "file", text.encode("cp1251"))["reason"]


@pytest.mark.parametrize(
    "text",
    [
        f"{BODY}Our old pages had charset=koi8-r.\n",
        f"{BODY}In 1251 nobody wrote cp1251.\n",
        f"{BODY}This coding style needs ASCII names.\n",
        f"SET NAMES utf8mb4;\n-- {BODY}",
        f"\\usepackage[utf8]{{inputenc}}\n{BODY}",
        f"\x1b[31m{RUSSIAN}\x1b[0m\n\f{BODY}\x1a",
        "".join(f"{number:03} {BODY}" for number in range(9)),
        f"P5 is the fifth floor. It has a file, manual%PDF-1.pdf.\n{BODY}",
        RUSSIAN,
    ],
)
def test_ordinary_text_is_converted(cli, text):
    assert outcome_of(cli, "file", text.encode("cp1251"))["status"] == "converted"
    assert Path("tree/file").read_bytes() == text.encode()


def test_powershell_is_converted_with_a_bom(cli):
    assert outcome_of(cli, "a.ps1", BODY.encode("utf-16"), "--bom")["status"] == "converted"
    assert cli("cat", "tree/a.ps1", "-o", "tree/a.ps1", "--no-backup")[0] == 1
    assert Path("tree/a.ps1").read_bytes() == codecs.BOM_UTF8 + BODY.encode()


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize(
    "command",
    ["convert --in-place tree", "convert --in-place --no-bom tree", "cat tree/a.nsi -o tree/a.nsi"],
)
def test_an_installers_script_ends_up_with_a_bom(cli, command, encoding):
    plant({"a.nsi": BODY.encode(encoding)})
    assert cli(*command.split())[0] == 0
    assert Path("tree/a.nsi").read_bytes() == codecs.BOM_UTF8 + BODY.encode()


def test_python_runs_a_converted_script_as_before(cli):
    script = f"# -*- coding: iso-latin-1 -*-\ntext = {FRENCH_BODY!r}\n".encode("latin-1")
    assert outcome_of(cli, "a.py", script)["status"] == "converted"
    exec(Path("tree/a.py").read_bytes(), names := {})
    assert names["text"] == FRENCH_BODY


def test_cat_warns_of_no_harm_when_it_overwrites_nothing(cli):
    plant({"a.properties": BODY.encode("cp1251")})
    assert cli("cat", "tree/a.properties") == (0, BODY, "")
