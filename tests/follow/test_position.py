import json

import pytest

from stream_detect._errors import PositionError
from stream_detect._follow.storage import dump, load

# As each version stored it. Later releases must go on reading this very text.
LOG = b"first line\nsecond line\n"
VERSION_1 = """{"version": 1, "watermark": 1700000000000000, "files": [{"inode": "9007199254740993",
"offset": 11, "head_size": 23, "fingerprint": "2d1f5f67981942b2", "skipping": false}]}"""
VERSION_1_EMPTY = """{"version": 1, "watermark": 1700000000000000, "files": [{"inode": "INODE",
"offset": 0, "head_size": 0, "fingerprint": "e4a6a0577479b2b4", "skipping": false}]}"""
VERSION_2 = """{"version": 2, "watermark": 1700000000000000, "files": [{"inode": "9007199254740993",
"size": 23, "modified": 1700000001000000, "head_size": 23, "head": "168e9366ea7f7b72",
"offset": 11, "before": 3186621456, "skipping": false}], "finished": [{"inode": "7", "size": 4,
"modified": 1700000000000000, "head_size": 4, "head": "1db124671f2f36e1", "offset": 4,
"before": 3800583600, "skipping": false}]}"""
VERSION_3 = """{"version": 3, "files": [{"id": "5b1c0e7d9a3f4c2e8d6b0a1f2e3d4c5b", "state": "live",
"inode": "9007199254740993", "size": 23, "modified": 1700000001000000, "head_size": 23,
"head": "168e9366ea7f7b72", "end": 23, "tail_size": 23, "tail": 1564826156, "offset": 11,
"skipping": false, "may_be_longer": true, "quiet": false}], "finished": [{"id":
"0f1e2d3c4b5a69788796a5b4c3d2e1f0", "state": "finished", "inode": "7", "size": 4,
"modified": 1700000000000000, "head_size": 4, "head": "1db124671f2f36e1", "end": 4, "tail_size": 4,
"tail": 3800583600, "offset": 4, "skipping": false, "may_be_longer": false, "quiet": false}],
"rotations": null, "watermark": 0}"""
VERSION_4 = """{"version": 4, "files": [{"id": "5b1c0e7d9a3f4c2e8d6b0a1f2e3d4c5b", "state": "live",
"inode": "9007199254740993", "size": 23, "modified": 1700000001000000, "head_size": 23,
"head": "168e9366ea7f7b72", "end": 23, "tail_size": 23, "tail": 1564826156, "offset": 11,
"skipping": false, "length": 23, "may_be_longer": true, "quiet": false}], "finished": [{"id":
"0f1e2d3c4b5a69788796a5b4c3d2e1f0", "state": "finished", "inode": "7", "size": 4,
"modified": 1700000000000000, "head_size": 4, "head": "1db124671f2f36e1", "end": 4, "tail_size": 4,
"tail": 3800583600, "offset": 4, "skipping": false, "length": 0, "may_be_longer": false,
"quiet": false}], "rotations": null, "watermark": 0, "styles": [["app.log.", ".old"]],
"counts_up": false}"""
GAP = {"gap": "truncated", "id": "0f1e2d3c4b5a69788796a5b4c3d2e1f0", "offset": 4, "certain": True}
ALL_VERSIONS = [VERSION_1, VERSION_2, VERSION_3, VERSION_4]


def test_version_4_is_written_as_it_is_read():
    stored = json.loads(VERSION_4)
    stored["files"].insert(0, GAP)
    assert dump(load(stored)) == stored


@pytest.mark.parametrize("text", [VERSION_2, VERSION_3])
def test_an_older_versions_gap_is_kept(text):
    stored = json.loads(text)
    stored["files"].insert(0, None)
    gap = dump(load(stored))["files"][0]
    assert gap == {"gap": "missing", "id": None, "offset": None, "certain": False}


@pytest.mark.parametrize("key", GAP)
def test_a_damaged_gap_is_refused(key):
    with pytest.raises(PositionError, match=key):
        load(json.loads(VERSION_4) | {"files": [GAP | {key: "x"}]})


@pytest.mark.parametrize("text", ALL_VERSIONS[:-1])
def test_an_older_version_survives_being_written_before_its_file_is_found(text):
    position = load(json.loads(text))
    assert load(dump(position)) == position == load(json.loads(text))


def test_another_version_is_named():
    with pytest.raises(PositionError, match="version 5"):
        load({"version": 5})


@pytest.mark.parametrize("stored", [VERSION_2, 11, [], {}, {"version": True}])
def test_what_is_no_position_is_refused(stored):
    with pytest.raises(PositionError, match="damaged"):
        load(stored)


@pytest.mark.parametrize("text", ALL_VERSIONS)
@pytest.mark.parametrize("value", [-1, 2**70, 1.5, "", "x", "1" * 5000, [1], {}], ids=type)
def test_every_damaged_field_is_refused(text, value):
    whole = json.loads(text)
    for key in [*whole, *whole["files"][0]][1:]:
        if key == "rotations" and isinstance(value, str):
            continue
        stored = json.loads(text)
        (stored if key in stored else stored["files"][0])[key] = value
        with pytest.raises(PositionError, match="damaged"):
            load(stored)
