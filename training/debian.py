"""Fetches Debian packages, with `apt-get` and `dpkg-deb` and without root, and reads their text."""

import gettext
import gzip
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

CACHE = Path("build/debian")


def unpack(packages: Iterable[str], cache: Path) -> None:
    """Give each package a folder of its name in `cache`, unless it has one."""
    cache.mkdir(parents=True, exist_ok=True)
    if missing := sorted({name for name in packages if not (cache / name).is_dir()}):
        with tempfile.TemporaryDirectory(dir=cache) as downloads:
            subprocess.run(["apt-get", "download", *missing], cwd=downloads, check=True)
            for archive in Path(downloads).glob("*.deb"):
                name = archive.name.partition("_")[0]
                subprocess.run(["dpkg-deb", "-x", archive, Path(downloads, name)], check=True)
                Path(downloads, name).rename(cache / name)


def files(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.is_file() and not path.is_symlink())


def translations(path: Path) -> tuple[list[str], str]:
    """The messages of a gettext catalogue that differ from the English, and its encoding."""
    with path.open("rb") as file:
        catalogue = gettext.GNUTranslations(file)
    messages = [
        message
        for key, message in catalogue._catalog.items()
        if key and isinstance(key, str) and not key.endswith(message)
    ]
    return messages, catalogue.charset() or "ascii"


def read(path: Path) -> bytes:
    """A file's bytes, uncompressed; of a catalogue, only the translations."""
    if path.suffix == ".mo":
        messages, encoding = translations(path)
        return "".join(f"{message.rstrip()}\n" for message in messages).encode(encoding)
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
