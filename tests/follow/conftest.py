from contextlib import ExitStack

import pytest
from log_shipper import Shipper

from stream_detect._follow.feed import Feed


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"


@pytest.fixture
def host(monkeypatch):
    """Call it to change parts of the `Host` for the streams that the test opens."""
    return lambda **parts: monkeypatch.setattr(Feed, "host", Feed.host._replace(**parts))


@pytest.fixture
def timings(host):
    return lambda **changes: host(timings=Feed.host.timings._replace(**changes))


@pytest.fixture
def short_patience(timings):
    timings(gap_patience=0.05, hole_patience=0)


@pytest.fixture
def short_linger(timings):
    timings(linger=0.05)


@pytest.fixture
def short_retries(timings):
    timings(file_patience=0.3)


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start(tmp_path):
    """Starts a `Shipper`, which has no threads and does no real waiting."""

    def start(pattern="*.log", **options):
        shipper = stack.enter_context(Shipper(tmp_path, pattern, **options))
        shipper.start()
        return shipper

    with ExitStack() as stack:
        yield start
