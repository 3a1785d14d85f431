"""A stored tail position is either understood exactly or refused with PositionError."""

import json

from fuzz._inputs import spliced
from stream_detect._errors import PositionError
from stream_detect._follow import storage

VALUES = b'0 -1 1e400 NaN true null [] {} "" "7" 4611686018427387905 "2d1f5f67981942b2"'.split()
FILE = {"inode": "7", "offset": 11, "head_size": 23, "skipping": False}
VERSION_1 = {**FILE, "fingerprint": "0" * 16}
VERSION_2 = {**FILE, "head": "0" * 16, "size": 23, "modified": 1, "before": 7}


def check(source):
    version = source.PickValueInList([1, 2, 4])
    file = VERSION_1 if version == 1 else VERSION_2
    stored = {"version": min(version, 2), "watermark": 1, "files": [{**file}, {**file}]}
    if version > 1:
        stored["finished"] = [{**file}]
    if version == 4:
        stored = storage.dump(storage.load(stored))
    parts = stored, *stored["files"], *stored.get("finished", ())
    places = [(part, key) for part in parts for key in part]
    part, key = source.PickValueInList(places)
    try:
        part[key] = json.loads(spliced(source, VALUES))
    except ValueError:
        del part[key]
    try:
        parsed = storage.load(stored)
    except PositionError:
        return
    assert storage.load(json.loads(json.dumps(storage.dump(parsed)))) == parsed
