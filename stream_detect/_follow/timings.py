"""How long the follower waits for each thing, in seconds, and how it shares out its time."""

from typing import NamedTuple

#: Between turns for whatever has had to wait.
TICK = 0.1


class Timings(NamedTuple):
    #: Halfway through a rotation files seem to be missing too, so a loss must last this long.
    gap_patience: float = 1.0
    #: A look-alike waits to see whether its original is truncated.
    copy_patience: float = 2.0
    #: A file that cannot be opened, or is not complete, is retried in silence.
    file_patience: float = 5.0
    #: NULs in a file may yet turn into data.
    hole_patience: float = 0.5

    #: Silence after which a rotated file's unfinished line is delivered, and a deleted file closed.
    linger: float = 5.0
    deleted_linger: float = 60.0
    #: An event of several lines ends although no other has begun: after silence, and in any case.
    event_timeout: float = 1.0
    longest_event_wait: float = 5.0

    #: Between polls for changes that nothing announces. With many files they are further apart,
    #: so as to take no more than `poll_share` of a core.
    poll_interval: float = 0.5
    longest_poll_interval: float = 15.0
    poll_share: float = 0.001
    #: The same for saving the state.
    save_interval: float = 1.0
    save_share: float = 0.05
    #: The bytes that are read from one log before the next has its turn.
    read_size: int = 512 * 1024
