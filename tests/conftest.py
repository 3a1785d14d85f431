import pytest


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


@pytest.fixture(scope="session")
def urls():
    from http_support import serving

    with serving() as urls:
        yield urls
