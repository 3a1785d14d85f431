"""The detection methods that Prober and Decoder share."""

from functools import lru_cache
from typing import TYPE_CHECKING

from stream_detect._hints import Settings

if TYPE_CHECKING:
    from stream_detect._probers.statistics import Statistics


@lru_cache(maxsize=128)
def new_statistics(settings: Settings, ebcdic: bool) -> "Statistics":
    """Statistics with no evidence yet. The first call brings in NumPy and the model."""
    from stream_detect._probers.statistics import Statistics

    return Statistics(settings, ebcdic)
