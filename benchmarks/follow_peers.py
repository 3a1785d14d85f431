"""Commands that copy the lines of some logs to a file, each keeping its state beside the copy."""

import shutil
import sys
from pathlib import Path

RSYSLOG = """
global(workDirectory="{folder}")
module(load="imfile")
template(name="line" type="string" string="%msg%\\n")
ruleset(name="copy") {{ action(type="omfile" file="{copy}" template="line") }}
input(type="imfile" file="{pattern}" tag="app" ruleset="copy")
action(type="omfile" file="{folder}/messages")
"""
SHIPPER = """
import asyncio, sys, stream_detect as sd

async def ship(pattern, copy):
    with open(copy, "w", encoding="utf-8") as output:
        async with sd.follow(pattern, state=f"{copy}.state") as stream:
            async for lines in stream.batches(max_wait=0.05):
                output.write("\\n".join([line.text for line in lines]) + "\\n")
                output.flush()

asyncio.run(ship(*sys.argv[1:]))
"""
PYGTAIL = """
import sys, pygtail

with open(sys.argv[2], "w", encoding="utf-8") as output:
    output.writelines(pygtail.Pygtail(sys.argv[1], f"{sys.argv[2]}.state", encoding="utf-8"))
"""


def find_rsyslogd() -> str | None:
    return shutil.which("rsyslogd") or shutil.which("/usr/sbin/rsyslogd")


def imfile_command(pattern: str, copy: Path) -> list[str]:
    folder = copy.parent
    (folder / "settings").write_text(RSYSLOG.format(folder=folder, pattern=pattern, copy=copy))
    return [str(find_rsyslogd()), "-n", "-f", f"{folder}/settings", "-i", f"{folder}/pid"]


def shipper_command(pattern: str, copy: Path) -> list[str]:
    return [sys.executable, "-c", SHIPPER, pattern, str(copy)]


def json_command(pattern: str, copy: Path) -> list[str]:
    """It writes to its standard output."""
    arguments = "tail", "--json", "--state", f"{copy}.state", pattern
    return [sys.executable, "-m", "stream_detect", *arguments]


def pygtail_command(pattern: str, copy: Path) -> list[str]:
    return [sys.executable, "-c", PYGTAIL, pattern, str(copy)]
