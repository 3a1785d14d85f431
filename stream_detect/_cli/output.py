"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO


@contextmanager
def replacing(path: str, succeeded: Callable[[], bool]) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` if the block ends well and has `succeeded`."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe is to be written to, not replaced.
        with open(path, "wb") as device:
            yield device
        return
    target = os.path.realpath(path)
    # In a private folder the draft can have a new file's usual permissions, yet be seen by nobody.
    with tempfile.TemporaryDirectory(
        prefix=".stream-detect-", dir=os.path.dirname(target)
    ) as folder:
        draft = os.path.join(folder, "draft")
        with open(draft, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if succeeded():
            if os.path.exists(target):
                shutil.copymode(target, draft)
            os.replace(draft, target)
