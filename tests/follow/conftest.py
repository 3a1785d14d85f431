import pytest

from stream_detect._follow import chunks, gaps, retries, scan, tracks


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"


@pytest.fixture
def short_patience(monkeypatch):
    monkeypatch.setattr(scan, "GAP_PATIENCE", 0.05)
    monkeypatch.setattr(gaps, "GAP_PATIENCE", 0.05)
    monkeypatch.setattr(tracks, "HOLE_PATIENCE", 0)


@pytest.fixture
def short_linger(monkeypatch):
    monkeypatch.setattr(chunks, "LINGER", 0.05)


@pytest.fixture
def short_retries(monkeypatch):
    monkeypatch.setattr(retries, "FILE_PATIENCE", 0.3)
