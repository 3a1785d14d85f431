"""What happens once in a process, each in a fresh interpreter."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from aio_support import RUSSIAN

import stream_detect as sd

PRELUDE = f"""
import sys, threading, warnings
warnings.filterwarnings("ignore", "stream-detect was installed without a C compiler")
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


def test_only_legacy_text_loads_the_model_and_it_needs_no_numpy_or_thread():
    run("""
from stream_detect._model import load

assert TEXT.encode().decode("detect") == TEXT
assert load.cache_info().currsize == 0
assert DATA.decode("detect") == TEXT
assert load.cache_info().currsize == 1
assert not {"anyio", "asyncio", "numpy", "cython"} & set(sys.modules)
assert threading.active_count() == 1
""")


def test_the_package_works_from_a_zip_file(tmp_path):
    package, archive = Path(sd.__file__).parent, tmp_path / "packages.zip"
    with ZipFile(archive, "w") as zipped:
        for pattern in "*.py", "*.bin", "*.zlib":
            for path in package.rglob(pattern):
                zipped.write(path, path.relative_to(package.parent))
    script = (
        f"import sys; sys.path.insert(0, {str(archive)!r})\n{PRELUDE}"
        + """
assert "packages.zip" in sd.__file__
assert sd.read(DATA, content_type="text/plain; charset=windows-1251").text == TEXT
"""
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_after_preload_legacy_text_opens_no_file_of_ours():
    run("""
sd.preload()
before, opened = set(sys.modules), []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
assert DATA.decode("detect") == TEXT
assert not [path for path in opened if path.startswith(sd.__path__[0])], opened
assert not [name for name in set(sys.modules) - before if not name.startswith("encodings")]
""")


def test_first_use_works_beside_a_busy_loop_and_exit_is_quiet(anyio_backend):
    run(
        """
import anyio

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
    kept = sd.decode(endless())
    await anext(kept)
    async with anyio.create_task_group() as group:
        group.start_soon(spin)
        assert [line async for line in sd.lines(source())] == [TEXT]
        group.cancel_scope.cancel()

anyio.run(main, backend=sys.argv[1])
assert not {"httpx", "aiohttp", "starlette", "numpy"} & set(sys.modules)
""",
        anyio_backend,
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("load", ["sd.preload()", "sd.detect(DATA)"])
def test_a_fork_while_another_thread_loads_does_not_hang_the_child(load):
    run(f"""
import os, signal, time
warnings.simplefilter("ignore", DeprecationWarning)
from stream_detect._model.format import PATH

loading = threading.Event()
def watch(event, arguments):
    if event == "open" and str(arguments[0]) == str(PATH) and not loading.is_set():
        loading.set()
        time.sleep(0.1)

sys.addaudithook(watch)
threading.Thread(target=lambda: {load}).start()
assert loading.wait(20)
if not os.fork():
    signal.alarm(20)
    os._exit(DATA.decode("detect") != TEXT)
assert os.wait()[1] == 0
""")
