"""What happens once in a process, each in a fresh interpreter."""

import os
import subprocess
import sys

import pytest
from aio_support import RUSSIAN

import stream_detect as sd

PRELUDE = f"""
import sys, threading
import stream_detect as sd
TEXT = {RUSSIAN!a}
DATA = TEXT.encode("cp1251")
"""


def run(script, *arguments):
    command = [sys.executable, "-W", "error", "-c", PRELUDE + script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_public_name_exists():
    assert all(getattr(sd, name) for name in [*sd.__all__, "open", "compat"])
    assert {*sd.__all__, "open", "compat"} <= set(dir(sd))


def test_sync_code_on_utf8_loads_nothing_heavy():
    run("""
assert list(sd.iter_lines([TEXT.encode()])) == sd.decode_each([TEXT.encode()]) == [TEXT]
sd.open, sd.preload, sd.compat, sd.httpx_default_encoding
assert not {"anyio", "asyncio", "numpy", "watchfiles"} & set(sys.modules)
""")


def test_after_preload_legacy_text_imports_nothing_heavy():
    run("""
sd.preload()
before = set(sys.modules)
assert DATA.decode("detect") == TEXT
assert not [name for name in set(sys.modules) - before if not name.startswith("encodings")]
""")


def test_first_use_loads_beside_a_busy_loop_and_exit_is_quiet(anyio_backend):
    run(
        """
import anyio

numpy_importers = []
def watch(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        numpy_importers.append(threading.current_thread())

async def source():
    yield DATA

async def endless():
    while True:
        yield b"a stream that is still open when the loop ends\\n"

async def spin():
    while True:
        await anyio.lowlevel.checkpoint()

async def main():
    global kept
    sys.addaudithook(watch)
    kept = sd.decode(endless())
    await anext(kept)
    async with anyio.create_task_group() as group:
        group.start_soon(spin)
        assert [line async for line in sd.lines(source())] == [TEXT]
        group.cancel_scope.cancel()

anyio.run(main, backend=sys.argv[1])
assert numpy_importers and threading.main_thread() not in numpy_importers
assert not {"httpx", "aiohttp", "starlette"} & set(sys.modules)
""",
        anyio_backend,
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("load", ["sd.preload()", "sd.detect(DATA)"])
def test_a_fork_while_another_thread_loads_does_not_hang_the_child(load):
    run(f"""
import os, signal, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)

loading = threading.Event()
def watch(event, arguments):
    if event == "import" and arguments[0].startswith("numpy.") and not loading.is_set():
        loading.set()
        time.sleep(0.1)

sys.addaudithook(watch)
threading.Thread(target=lambda: {load}).start()
loading.wait()
if not os.fork():
    signal.alarm(20)
    os._exit(DATA.decode("detect") != TEXT)
assert os.wait()[1] == 0
""")
