from pathlib import Path

import pytest
from cli_support import BINARY, DAMAGED, JAPANESE, RUSSIAN

from stream_detect._cli import inputs, main


@pytest.fixture(autouse=True)
def in_a_folder_of_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ru.txt").write_bytes(RUSSIAN.encode("cp1251"))
    Path("ja.txt").write_bytes(JAPANESE.encode("euc_jp"))
    Path("damaged.txt").write_bytes(DAMAGED)
    Path("short.txt").write_bytes(b"\xe0\xe1")
    Path("image.png").write_bytes(BINARY)


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        return main(arguments), *capfd.readouterr()

    return run


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """A small file is kept in memory, and a large one is read again in chunks."""
    if request.param == "large":
        monkeypatch.setattr(inputs, "LARGEST_KEPT", 0)
