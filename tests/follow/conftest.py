import pytest

from stream_detect._follow import holes, reading, reconcile, waits


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"


@pytest.fixture
def short_patience(monkeypatch):
    monkeypatch.setattr(reconcile, "GAP_PATIENCE", 0.05)
    monkeypatch.setattr(holes, "HOLE_PATIENCE", 0)


@pytest.fixture
def short_linger(monkeypatch):
    monkeypatch.setattr(reading, "LINGER", 0.05)


@pytest.fixture
def short_retries(monkeypatch):
    monkeypatch.setattr(waits, "FILE_PATIENCE", 0.3)


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
