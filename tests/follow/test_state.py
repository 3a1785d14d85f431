import json

import pytest

from stream_detect._errors import PositionError
from stream_detect._follow.storage import StateFile
from tests.follow.test_position import VERSION_4

# As each version stored it. Later releases must go on reading this very text.
STATE = """{"version": 1, "since": 1700000000000000, "logs": {"FOLDER/app.log": {"version": 2,
"watermark": 1700000000000000, "files": [{"inode": "393219", "size": 23,
"modified": 1700000001000000, "head_size": 23, "head": "168e9366ea7f7b72", "offset": 11,
"before": 3186621456, "skipping": false}], "finished": []}}}"""
STATE_2 = f"""{{"version": 2, "folder": "FOLDER", "include": ["*.log"], "exclude": [],
"logs": {{"FOLDER/app.log": {VERSION_4}}}}}"""


def test_version_2_is_written_as_it_is_read(tmp_path):
    stored = STATE_2.replace("FOLDER", tmp_path.as_posix())
    (tmp_path / "old").write_text(stored)
    old, new = StateFile(str(tmp_path / "old")), StateFile(str(tmp_path / "new"))
    assert new.open() is None
    new.save(*old.open())
    old.close()
    new.close()
    assert json.loads((tmp_path / "new").read_text()) == json.loads(stored)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (b"", "damaged"),
        (STATE[:90].encode(), "damaged"),
        (b"\xff\x00\xfe", "damaged"),
        (b"[" * 100_000, "damaged"),
        (STATE.encode(), "path"),
        (STATE.replace("FOLDER", "/a").replace("11,", "-1,").encode(), "offset"),
        (STATE_2.replace("FOLDER", "/a").replace("[],", "[1],").encode(), "exclude"),
        (b'{"version": 3}', "version 3"),
    ],
    ids=range(8),
)
def test_a_damaged_state_is_refused_and_left_alone(tmp_path, stored, message):
    path = tmp_path / "state"
    path.write_bytes(stored)
    with pytest.raises(PositionError, match=f"state file.*{message}"):
        StateFile(str(path)).open()
    assert path.read_bytes() == stored
    path.unlink()
    state = StateFile(str(path))
    assert state.open() is None
    state.close()
