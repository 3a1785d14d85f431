import signal
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.fixture(scope="session")
def urls():
    from http_support import serving

    with serving() as urls:
        yield urls


def is_stale(binary):
    source = binary.with_name(binary.name.removesuffix(EXTENSION_SUFFIXES[0]))
    sources = source.with_suffix(".py"), source.with_suffix(".pxd")
    return not all(
        one.exists() and one.stat().st_mtime <= binary.stat().st_mtime for one in sources
    )


def pytest_configure():
    package = Path(__file__).parents[1] / "stream_detect"
    if stale := list(filter(is_stale, package.rglob(f"*{EXTENSION_SUFFIXES[0]}"))):
        raise pytest.UsageError(f"{stale[0]} is stale; run `make kernel`, or delete it")
    # Under `nohup ... &` SIGINT is ignored, which the commands that tests interrupt would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
