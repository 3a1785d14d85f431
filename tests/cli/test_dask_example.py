import json
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "dask_convert.py"
TEXTS = {
    "cp1251": "Отчёт за прошлую неделю отправлен в бухгалтерию.\r\n",
    "cp932": "先週の報告書を経理部に送りました。\n",
    "utf-16": "Le relevé a été envoyé à la comptabilité.\n",
}


def convert(*arguments):
    command = [sys.executable, EXAMPLE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_folder_is_audited_and_converted_on_a_local_cluster(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    for encoding, text in TEXTS.items():
        (source / encoding).mkdir(parents=True)
        for number in range(30):
            (source / encoding / f"{number}.txt").write_bytes(text.encode(encoding))
    (source / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))

    done = convert(source, target)

    assert done.returncode == 1
    assert "files not converted: 1" in done.stderr
    records = {record["path"]: record for record in map(json.loads, done.stdout.splitlines())}
    assert "binary" in records.pop("image.png")["error"]
    assert len(records) == len([path for path in target.rglob("*") if path.is_file()]) == 90
    for name, record in records.items():
        assert record["encoding"] == Path(name).parent.name
        assert (target / name).read_bytes().decode() == TEXTS[record["encoding"]]


def test_the_source_is_never_the_target(tmp_path):
    done = convert(tmp_path, tmp_path / "out")
    assert done.returncode == 2
    assert "neither folder may contain the other" in done.stderr
