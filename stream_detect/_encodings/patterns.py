"""Regular expressions that are compiled on first use, to keep the import quick."""

import re
from functools import cache


@cache
def compiled(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern)
