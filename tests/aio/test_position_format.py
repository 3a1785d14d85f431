import json

import pytest

from stream_detect._aio.tail.position import Bookmark, Position, dump, fingerprint, parse
from stream_detect._errors import PositionError

# As version 1 stored it. Later releases must go on reading this very text.
LOG = b"first line\nsecond line\n"
STORED = """{"version": 1, "watermark": 1700000000000000, "files": [{"inode": "9007199254740993",
"offset": 11, "head_size": 23, "fingerprint": "2d1f5f67981942b2", "skipping": false}]}"""


def test_version_1_is_read_and_written():
    bookmark = Bookmark(2**53 + 1, 11, len(LOG), fingerprint(LOG, LOG[:11]), skipping=False)
    position = Position([bookmark], 1_700_000_000_000_000)
    assert parse(json.loads(STORED)) == position
    assert dump(*position) == json.loads(STORED)


def test_another_version_is_named():
    with pytest.raises(PositionError, match="version 2"):
        parse({"version": 2})


@pytest.mark.parametrize("stored", [STORED, 11, [], {}, {"version": True}])
def test_what_is_no_position_is_refused(stored):
    with pytest.raises(PositionError, match="damaged"):
        parse(stored)


@pytest.mark.parametrize("value", [None, -1, 2**70, 1.5, "", "x", "1" * 5000, [None], {}])
@pytest.mark.parametrize("key", ["watermark", "files", *Bookmark._fields])
def test_every_damaged_field_is_refused(key, value):
    stored = json.loads(STORED)
    (stored if key in stored else stored["files"][0])[key] = value
    with pytest.raises(PositionError, match="damaged"):
        parse(stored)
