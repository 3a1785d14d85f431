"""Following a log file through its rotations.

`follower` does all the file work, in a worker thread, and queues events. `stream` turns those into
lines on the event loop, and `line_ends` maps the lines delivered back to byte offsets.
"""

from stream_detect._aio.tail.stream import TailStream, tail

__all__ = ["TailStream", "tail"]
