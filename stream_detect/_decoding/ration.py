"""`Ration`: a limit on costly work, counted in bytes of the stream so that no clock is involved."""


class Ration:
    """A token bucket. Each use is paid for by the bytes that follow, and `burst` bytes are lent."""

    __slots__ = ("_burst", "_paid_at")

    def __init__(self, burst: int) -> None:
        self._burst = burst
        self._paid_at = 0

    def take(self, offset: int, price: int, reserve: int = 0) -> bool:
        """Whether the work may be done at `offset`, leaving `reserve` bytes of the burst unused."""
        paid_at = max(self._paid_at, offset) + price
        if paid_at + reserve > offset + self._burst:
            return False
        self._paid_at = paid_at
        return True

    def refill(self) -> None:
        self._paid_at = 0
