import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import (
    BINARY,
    DAMAGED,
    JAPANESE,
    RUSSIAN,
    TIMEOUT,
    finished,
    git,
    plant,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stream_detect._cli import inputs

PROJECT = Path(__file__).parents[2]
PARTS = [b"a", b"~", b"{", b"\0", b"\x80", b"\xc3", "é".encode(), "😀".encode()]
LINE = RUSSIAN.strip()
PASSING = {
    "ascii": b"plain\n",
    "empty": b"",
    "utf-8": RUSSIAN.encode(),
    "marked": RUSSIAN.encode("utf-8-sig"),
    "joined": RUSSIAN.encode("utf-8-sig") * 2 + b"\n" * 9000 + b"\0",
    "coloured": b"\x1b[1mbold\x1b[0m ~{not HZ~}\n",
    "image.png": BINARY,
    "page.html": f'<meta charset="UTF-8"><p>Use charset=koi8-r: {RUSSIAN}'.encode(),
    "template.pot": b'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=CHARSET\\n"\n',
    "ascii.xml": b'<?xml version="1.0" encoding="US-ASCII"?><a/>',
    "reader.py": b'import io\n\nio.open("a", encoding="cp1251")\n',
}


def test_a_tree_of_utf8_passes_in_silence(cli, either_size):
    plant(PASSING)
    assert cli("check", "tree") == (0, "", "")


@pytest.mark.parametrize(
    ("data", "report"),
    [
        (f"one\ntwo\n{RUSSIAN}".encode("cp1251"), f"3: cp1251 (%): {LINE}"),
        (f"one\r\n\r\n{RUSSIAN}".encode("koi8-r"), f"3: koi8-r (%): {LINE}"),
        (f"one\rtwo\r{RUSSIAN}".encode("cp866"), f"3: cp866 (%): {LINE}"),
        (RUSSIAN.encode() * 9000 + RUSSIAN.encode("cp1251"), f"9001: cp1251 (%): {LINE}"),
        ("one\ntwo\n".encode("utf-16"), "1: utf-16-le (%): one"),
        ("one and two\nthree\n".encode("utf-16-le"), "1: utf-16-le (%): one and two"),
        (f"one\n{JAPANESE}".encode("iso2022_jp"), f"2: iso2022_jp (%): {JAPANESE.strip()}"),
        (b"one\n" + DAMAGED, f"2: damaged utf-8: {DAMAGED.decode(errors='replace').strip()}"),
        (
            f"<html>\n<meta charset=koi8-r>\n{RUSSIAN}".encode(),
            "2: declares koi8-r: <meta charset=koi8-r>",
        ),
        (b"\xef\xbb\xbf# coding: latin-1\n", "1: declares latin-1: # coding: latin-1"),
        (f"# coding: ascii\n# {RUSSIAN}".encode(), "1: declares ascii: # coding: ascii"),
        (f"\x1b[2J{RUSSIAN}".encode("cp1251"), f"1: cp1251 (%): \\x1b[2J{LINE}"),
        (f"one\0two\n{RUSSIAN}".encode("cp1251"), f"2: cp1251 (%): {LINE}"),
        (f"{RUSSIAN}\0\0\0".encode("cp1251"), f"1: cp1251 (%): {LINE}"),
        (f"\x1f\n\0\b[index\0\b]\n{RUSSIAN}".encode("cp1251"), f"3: cp1251 (%): {LINE}"),
    ],
    ids=range(15),
)
def test_a_file_is_listed_with_its_encoding_and_first_such_line(cli, either_size, data, report):
    plant({"file": data})
    code, out, _ = cli("check", "tree")
    assert (code, re.sub(r"[\d.]+%", "%", out)) == (1, f"tree/file:{report}\n")


@given(st.lists(st.sampled_from(PARTS)), st.integers(1, 5))
@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
def test_a_large_file_is_as_valid_as_a_small_one(monkeypatch, parts, size):
    Path("file").write_bytes(b"".join(parts))
    small = inputs.WholeFile("file")
    with monkeypatch.context() as patch:
        patch.setattr(inputs, "LARGEST_KEPT", -1)
        patch.setattr(inputs, "CHUNK_SIZE", size)
        large = inputs.WholeFile("file")
        assert large.is_valid_utf8() == small.is_valid_utf8()
        # A cut character only sends the file to the detector without need.
        assert large.plain_encoding() in (small.plain_encoding(), None)


def test_of_a_long_line_the_place_itself_is_shown(cli):
    plant({"file": ("word " * 500 + RUSSIAN).encode("cp1251")})
    out = cli("check", "tree")[1]
    assert ("Мы получили" in out, len(out) < 120) == (True, True)


def test_json_and_a_missing_file(cli):
    code, out, err = cli("check", "--json", "missing", "ru.txt")
    record = json.loads(out)
    assert record.pop("confidence") > 0.9
    assert record == {
        "path": "ru.txt",
        "line": 1,
        "encoding": "cp1251",
        "declared": None,
        "text": LINE,
    }
    assert (code, "missing: No such file" in err) == (1, True)


def test_a_named_pipe_is_refused_without_waiting(cli):
    os.mkfifo("pipe")
    assert cli("check", "pipe") == (1, "", "stream-detect: pipe: is not a regular file\n")


def test_several_processes_say_what_one_does(cli):
    files = PASSING | {"legacy": RUSSIAN.encode("cp1251")}
    plant({f"{number}/{name}": data for number in range(9) for name, data in files.items()})
    done = finished("check", "--jobs=2", "tree", "missing", encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == cli("check", "-j1", "tree", "missing")
    assert len(done.stdout.splitlines()) == 9


@pytest.mark.parametrize("name", ["-h", "--version", "--exclude", "-"])
def test_a_file_that_is_named_like_an_option_is_checked(cli, name):
    os.rename("ru.txt", name)
    code, out, _ = cli("check", "--no-bom", "--json", name, "ja.txt")
    assert (code, [Path(json.loads(one)["path"]).name for one in out.splitlines()]) == (
        1,
        [name, "ja.txt"],
    )


def test_pre_commit_runs_the_hook(tmp_path):
    # The hook is ours, but for its language: `python` would install the package from the network.
    manifest = (PROJECT / ".pre-commit-hooks.yaml").read_text()
    assert "language: python" in manifest
    plant(
        {
            ".pre-commit-hooks.yaml": manifest.replace(
                "language: python", "language: system"
            ).encode()
        },
        "hooks",
    )
    wide = RUSSIAN.encode("utf-16")
    plant(PASSING | {"legacy": RUSSIAN.encode("cp1251"), "wide": wide, "-h": wide})
    for repository in "hooks", "tree":
        git("init", "--quiet", repository)
        git("add", ".", cwd=repository)
        git("commit", "--quiet", "-m", "Start", cwd=repository)
    plant(
        {"stream-detect": f'#!/bin/sh\nexec "{sys.executable}" -m stream_detect "$@"\n'.encode()},
        "bin",
    )
    os.chmod("bin/stream-detect", 0o755)
    environment = os.environ | {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(tmp_path / "cache"),
    }

    def run_hook():
        command = [sys.executable, "-m", "pre_commit", "try-repo", "../hooks", "check-utf8", "-a"]
        return subprocess.run(
            command, cwd="tree", env=environment, capture_output=True, text=True, timeout=TIMEOUT
        )

    done = run_hook()
    assert (done.returncode, sorted(re.findall(r"(?m)^(\S+):1: ", done.stdout))) == (
        1,
        ["-h", "legacy", "wide"],
    )
    assert finished("convert", "--in-place", "tree").returncode == 0
    assert run_hook().returncode == 0
