import os
import signal

from cli_support import DAMAGED, JAPANESE, RUSSIAN, TIMEOUT, started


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
