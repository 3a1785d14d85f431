"""A stored tail position is either understood exactly or refused with PositionError."""

import json

from fuzz._inputs import spliced
from stream_detect._errors import PositionError
from stream_detect._follow import position
from stream_detect._follow.fingerprint import Head, Place

VALUES = b'0 -1 1e400 NaN true null [] {} "" "7" 4611686018427387905 "2d1f5f67981942b2"'.split()
BOOKMARK = position.Bookmark(393219, 23, 1, Head.of(b"head"), Place(11, 7))
VERSION_1 = {
    "inode": "7",
    "offset": 11,
    "head_size": 23,
    "fingerprint": "0" * 16,
    "skipping": False,
}


def check(source):
    if source.ConsumeBool():
        stored = position.dump(position.Position(1, [BOOKMARK, BOOKMARK], [BOOKMARK]))
    else:
        stored = {"version": 1, "watermark": 1, "files": [{**VERSION_1}, {**VERSION_1}]}
    parts = stored, *stored["files"], *stored.get("finished", ())
    places = [(part, key) for part in parts for key in part]
    part, key = source.PickValueInList(places)
    try:
        part[key] = json.loads(spliced(source, VALUES))
    except ValueError:
        del part[key]
    try:
        parsed = position.load(stored)
    except PositionError:
        return
    assert position.load(json.loads(json.dumps(position.dump(parsed)))) == parsed
