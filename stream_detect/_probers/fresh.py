"""The door to the statistics, which keeps NumPy and the model out until it is first used."""

from functools import lru_cache
from typing import TYPE_CHECKING

from stream_detect._hints import Settings
from stream_detect._model import loading

if TYPE_CHECKING:
    from stream_detect._probers.statistics import Statistics


@lru_cache(maxsize=128)
def new_statistics(settings: Settings, ebcdic: bool) -> "Statistics":
    """Statistics with no evidence yet. They are immutable, so streams can share them."""
    with loading:
        from stream_detect._probers.statistics import Statistics

    return Statistics(settings, ebcdic)
