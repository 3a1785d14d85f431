import json
import os
import signal
import sys
from pathlib import Path

import pytest
from cli_support import DAMAGED, JAPANESE, RUSSIAN, TIMEOUT, finished, started, wait_until


def test_tail_follows_several_files_through_rotation():
    with started("tail", "ru.txt", "later.log") as process:
        assert process.stdout.readline().decode() == f"ru.txt: {RUSSIAN.rstrip()}\n"
        assert b"later.log: does not exist yet" in process.stderr.readline()
        os.rename("ja.txt", "later.log")
        assert process.stdout.readline().decode() == f"later.log: {JAPANESE}"
        os.rename("ru.txt", "ru.txt.1")
        os.rename("damaged.txt", "ru.txt")
        assert process.stdout.readline().decode() == f"ru.txt: {DAMAGED.decode(errors='replace')}"
        assert any(b"U+FFFD" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert (process.wait(TIMEOUT), process.stderr.read()) == (130, b"")


def test_tail_ends_when_nothing_can_be_followed(cli):
    code, out, err = cli("tail", ".")
    assert (code, out) == (1, "")
    assert err.startswith("stream-detect: .: ")


def output_of(count, *arguments, stop=signal.SIGTERM):
    """So many lines, which must be all that there are."""
    with started("tail", *arguments) as process:
        lines = [process.stdout.readline().decode().removesuffix("\n") for _ in range(count)]
        process.send_signal(stop)
        assert (process.wait(TIMEOUT), process.stdout.read()) == (128 + stop, b"")
    return lines


def test_tail_takes_globs_and_gives_events_as_json():
    os.makedirs("logs/a")
    Path("logs/a/app.log").write_bytes(f"1 {RUSSIAN}  at \x1b[1m\n2 next\n".encode("cp1251"))
    Path("logs/skipped.log").write_bytes(b"1\n2\n")
    arguments = "--json", "--multiline", r"\d", "--exclude", "skip*", "logs/**/*.log"
    record = json.loads(output_of(1, *arguments)[0])
    assert record.pop("confidence") > 0.9
    assert len(record.pop("file_id")) == 32
    assert record == {
        "text": f"1 {RUSSIAN.rstrip()}\n  at \x1b[1m",
        "offset": 0,
        "end": len(RUSSIAN) + 12,
        "encoding": "cp1251",
        "path": "logs/a/app.log",
    }


def test_each_line_is_what_json_dumps_would_give():
    characters = [chr(code) for code in range(1, 128) if chr(code) not in "\r\n"]
    texts = [f"a {each} b" for each in (*characters, "é", "ж", "\U0001f600")] + [""]
    Path("app.log").write_bytes("".join(f"{text}\n" for text in texts).encode())
    rows, offset = output_of(len(texts), "--json", "--encoding", "utf-8", "app.log"), 0
    for text, row in zip(texts, rows, strict=True):
        end, record = offset + len(text.encode()) + 1, json.loads(row)
        assert row == json.dumps(record | {"text": text, "offset": offset, "end": end})
        offset = end


def test_tail_starts_with_the_last_lines_and_goes_on_from_its_state():
    log = Path("app[1].log")
    log.write_bytes("".join(f"{number} {JAPANESE}" for number in range(2000)).encode("utf-16"))
    arguments = "-n", "700", "--state", "state", log
    with started("tail", *arguments) as process:
        lines = [process.stdout.readline().decode() for _ in range(700)]
        assert lines == [f"{number} {JAPANESE}" for number in range(1300, 2000)]
        refused = finished("tail", *arguments)
        assert (refused.returncode, b"in use" in refused.stderr) == (1, True)
        process.terminate()
        process.wait(TIMEOUT)
    with log.open("ab") as file:
        file.write("new line\n".encode("utf-16-le"))
    assert output_of(1, *arguments) == ["new line"]


def test_tail_writes_gaps_as_json_to_standard_error():
    Path("журнал.log").write_bytes(b"first\n")
    arguments = "--json", "--state", "state", "*.log"
    with started("tail", *arguments) as process:
        file_id = json.loads(process.stdout.readline())["file_id"]
        wait_until(lambda: '"offset":6' in Path("state").read_text())
    Path("журнал.log").write_bytes(b"other\n")
    with started("tail", *arguments) as process:
        gap = json.loads(process.stderr.readline())
    assert gap.pop("message").startswith("lines of журнал.log may be missing")
    assert gap == {
        "path": "журнал.log",
        "kind": "missing",
        "file_id": file_id,
        "offset": 6,
        "is_certain": False,
    }


def test_tail_shows_a_last_line_without_an_ending_if_asked():
    Path("app.log").write_bytes(b"first\nFATAL")
    assert output_of(2, "--partial-after", "0.05", "app.log") == ["first", "FATAL"]


def test_tail_passes_over_old_files():
    Path("new.log").write_bytes(b"new line\n")
    Path("old.log").write_bytes(b"old line\n")
    os.utime("old.log", (1000, 1000))
    assert output_of(1, "--ignore-older", "3600", "*.log") == ["new.log: new line"]


@pytest.mark.skipif(sys.platform != "linux", reason="it takes prlimit")
def test_tail_raises_its_limit_on_open_files():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        with started("tail", "ru.txt") as process:
            process.stdout.readline()
            assert resource.prlimit(process.pid, resource.RLIMIT_NOFILE) == (limits[1], limits[1])
            process.terminate()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize(
    "option",
    [["-n", "x"], ["-n", "1", "--from-end"], ["--multiline", "("], ["--ignore-older", "1h"]],
)
def test_tail_refuses_bad_options(cli, option):
    with pytest.raises(SystemExit, match="2"):
        cli("tail", *option, "ru.txt")
