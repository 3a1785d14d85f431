import json
import os
import subprocess
from subprocess import DEVNULL, PIPE

import pytest
from cli_support import COMMAND, TIMEOUT, finished

import stream_detect as sd
from stream_detect._cli import main


def test_version():
    done = finished("--version", text=True)
    assert (done.returncode, done.stdout) == (0, f"stream-detect {sd.__version__}\n")


def test_hints_reach_the_detector(cli):
    assert cli("detect", "--minimal", "--candidates", "koi8-r,utf-8", "ru.txt")[1] == "koi8-r\n"
    assert cli("cat", "-e", "cp1253", "short.txt") == (0, "ΰα", "")


def test_low_confidence_names_the_way_to_override(cli):
    for command in ("detect", "cat"):
        code, _, err = cli(command, "short.txt")
        assert code == 0
        assert "sure of" in err
        assert "--encoding" in err


def test_odd_names_stay_text(cli):
    name = os.fsdecode(b"a\n\x1b[2J\xff")
    os.rename("ru.txt", name)
    assert cli("detect", name)[1].startswith("a\\n\\x1b[2J\\xff: cp1251")
    assert json.loads(cli("detect", "--json", name)[1])["path"] == "a\n\x1b[2J\\xff"
    assert cli("cat", name + "?")[2].startswith("stream-detect: a\\n\\x1b[2J\\xff?: No such")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["cat", "-e", "klingon"],
        ["detect", "--json", "--minimal"],
        ["tail", "-"],
        ["check"],
        ["check", "-"],
        ["cat", "-o", ""],
    ],
)
def test_bad_usage(arguments, capfd):
    with pytest.raises(SystemExit) as caught:
        main(arguments)
    assert caught.value.code == 2
    assert "error:" in capfd.readouterr().err


@pytest.mark.parametrize("command", ["cat", "tail", "detect", "explain", "check"])
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = finished(command, "ru.txt", stdin=DEVNULL, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_no_standard_output_at_all():
    done = subprocess.run(
        ["sh", "-c", '"$@" >&-', "sh", *COMMAND, "cat", "ru.txt"], stderr=PIPE, timeout=TIMEOUT
    )
    assert (done.returncode, done.stderr) == (1, b"stream-detect: standard output: is closed\n")
