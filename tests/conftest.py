import signal

import pytest


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.fixture(scope="session")
def urls():
    from http_support import serving

    with serving() as urls:
        yield urls


def pytest_configure():
    # Under `nohup ... &` SIGINT is ignored, which the commands that tests interrupt would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
