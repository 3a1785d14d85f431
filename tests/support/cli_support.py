"""Sample files for the commands, and a way to run one as a process."""

import subprocess
import sys
from contextlib import contextmanager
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
