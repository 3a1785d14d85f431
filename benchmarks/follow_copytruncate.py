"""Lines lost to copytruncate, beside `tail -F`.

    python benchmarks/follow_copytruncate.py [ROTATIONS_KEPT]

Takes half a minute, and needs logrotate. Both followers read the same log at the same time. A line
that is written between the copy and the truncation is in neither file, so only a quick reader gets
it. With many rotations kept, each copy comes straight after a flood of renames.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from follow_bursts import wait_until_still
from follow_peers import shipper_command

LINES, LINES_A_SECOND, ROTATION_INTERVAL = 9000, 300, 0.1
WRITER = f"""
import sys, time

with open(sys.argv[1], "ab", buffering=0) as log:
    for number in range({LINES}):
        log.write(b"line %d\\n" % number)
        time.sleep(1 / {LINES_A_SECOND})
"""


def lost(copy: Path) -> int:
    lines = set(copy.read_bytes().splitlines())
    return sum(b"line %d" % number not in lines for number in range(LINES))


def run(folder: Path, kept: int) -> None:
    (logs := folder / "logs").mkdir()
    log, settings = logs / "app.log", folder / "settings"
    log.write_bytes(b"started\n")
    for number in range(1, kept + 1):
        Path(f"{log}.{number}").write_bytes(b"old %d\n" % number)
    settings.write_text(f"{log} {{\ncopytruncate\nrotate {kept}\n}}\n")
    settings.chmod(0o600)
    logrotate = shutil.which("logrotate", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    copies = {"follow": folder / "follow", "tail -F": folder / "tail"}
    commands = shipper_command(str(logs / "*.log"), copies["follow"]), ["tail", "-F", str(log)]
    with ExitStack() as stack:
        for copy, command in zip(copies.values(), commands, strict=True):
            output = stack.enter_context(copy.open("wb"))
            process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(process).kill)
            while b"started" not in copy.read_bytes():
                time.sleep(0.05)
        rotations = 0
        with subprocess.Popen([sys.executable, "-c", WRITER, log]) as writer:
            while writer.poll() is None:
                subprocess.run(
                    [str(logrotate), "-f", "-s", folder / "status", settings], check=True
                )
                rotations += 1
                time.sleep(ROTATION_INTERVAL)
        wait_until_still(copies["follow"], 2.5)
    losses = ", ".join(f"{name} lost {lost(copy)}" for name, copy in copies.items())
    print(f"{LINES:,} lines, {rotations} rotations, {kept} kept: {losses}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        run(Path(name), int(sys.argv[1]) if sys.argv[1:] else 80)
