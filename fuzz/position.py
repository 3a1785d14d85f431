"""A stored tail position is either understood exactly or refused with PositionError."""

import json

from fuzz._inputs import spliced
from stream_detect._aio.tail import position
from stream_detect._errors import PositionError

VALUES = b'0 -1 1e400 NaN true null [] {} "" "7" 4611686018427387905 "2d1f5f67981942b2"'.split()
BOOKMARK = position.Bookmark(393219, 11, 23, position.fingerprint(b"head", b"before"), False)


def check(source):
    stored = position.dump([BOOKMARK, BOOKMARK], 1)
    places = [(part, key) for part in (stored, *stored["files"]) for key in part]
    part, key = source.PickValueInList(places)
    try:
        part[key] = json.loads(spliced(source, VALUES))
    except ValueError:
        del part[key]
    try:
        parsed = position.parse(stored)
    except PositionError:
        return
    assert position.parse(json.loads(json.dumps(position.dump(*parsed)))) == parsed
