import json
import os
from pathlib import Path

from cli_support import RUSSIAN, finished

from stream_detect._cli import inputs
from stream_detect._sync import sources


def test_detect_goes_on_after_a_missing_file(cli):
    code, out, err = cli("detect", "ru.txt", "missing", "image.png")
    assert code == 1
    assert out.startswith("ru.txt: cp1251 (9")
    assert out.endswith("%, ru, statistics)\nimage.png: binary\n")
    assert err == "stream-detect: missing: No such file or directory\n"


def test_detect_walks_folders_in_order_and_skips_pipes(cli):
    os.makedirs("tree/deeper")
    os.rename("ru.txt", "tree/deeper/a")
    os.rename("ja.txt", "tree/b")
    Path("tree/a").touch()
    os.mkfifo("tree/pipe")
    os.symlink("..", "tree/deeper/loop")
    assert cli("detect", "--minimal", "tree") == (0, "ascii\neuc_jp\ncp1251\n", "")


def test_detect_as_json_with_an_overruled_header(cli):
    code, out, err = cli("detect", "--json", "--content-type", "text/csv; charset=utf-8", "ru.txt")
    record = json.loads(out)
    assert record.pop("confidence") > 0.9
    assert (code, *record.values()) == (0, "ru.txt", "cp1251", "ru", "statistics", "utf-8")
    assert "declared as utf-8" in err


def test_a_large_file_and_a_large_pipe_are_read_to_their_end(cli):
    data = b"plain line here\n" * inputs.CHUNK_SIZE + RUSSIAN.encode("cp1251")
    Path("large").write_bytes(data)
    assert cli("detect", "--minimal", "large") == (0, "cp1251\n", "")
    assert finished("detect", "--minimal", input=data).stdout == b"cp1251\n"


def test_a_log_that_is_truncated_meanwhile_still_gets_an_answer(cli, monkeypatch):
    def truncating(file, **options):
        for chunk in sources.chunks_of(file, **options):
            yield chunk
            os.truncate("log", 0)

    Path("log").write_bytes(RUSSIAN.encode("cp1251") * inputs.CHUNK_SIZE)
    monkeypatch.setattr("stream_detect._cli.detect.chunks_of", truncating)
    assert cli("detect", "--minimal", "log") == (0, "cp1251\n", "")
    assert os.path.getsize("log") == 0
