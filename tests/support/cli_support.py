"""Sample files for the commands, and a way to run one as a process."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

COMMAND = [sys.executable, "-m", "stream_detect"]
RUSSIAN = "Мы получили ваш заказ, и он будет доставлен завтра до полудня.\r\n"
JAPANESE = "ご注文を承りました。明日の午前中にお届けします。\n"
DAMAGED = "Größere Pakete, schöne Grüße ".encode() + b"\xff" + " für Jürgen\n".encode()
BINARY = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
TIMEOUT = 60


@contextmanager
def started(*arguments, stderr=PIPE):
    with subprocess.Popen(
        [*COMMAND, *arguments], stdin=PIPE, stdout=PIPE, stderr=stderr
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*arguments, stdout=PIPE, **options):
    return subprocess.run(
        [*COMMAND, *arguments], stdout=stdout, stderr=PIPE, timeout=TIMEOUT, **options
    )


def files_under(folder="."):
    """Each file's bytes, hidden ones included."""
    paths = Path(folder).rglob("*")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths if path.is_file()}


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def drafts(folder="."):
    return [name for name in os.listdir(folder) if name.endswith(".draft")]


def plant(files, folder="tree"):
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def with_backups(old, new):
    """What a folder of the `old` files holds once they have become the `new` ones in place."""
    return old | new | {f"{name}.orig": old[name] for name in new if new[name] != old[name]}


def git(*arguments, cwd="."):
    """Run git without the settings of this machine's user."""
    settings = "-c", "user.name=Tester", "-c", "user.email=tester@example.org"
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(
        ["git", *settings, *arguments], cwd=cwd, env=environment, text=True, timeout=TIMEOUT
    )
