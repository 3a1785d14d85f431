"""Rewrite the table in docs/encodings.md from the records: python -m training.encodings_page"""

import re
from pathlib import Path

from stream_detect._encodings.records import ENCODINGS

PAGE = Path(__file__).parents[1] / "docs" / "encodings.md"
HEADER = "| Name | Kind | Made for |\n|---|---|---|\n"


def updated(page: str) -> str:
    rows = "".join(
        f"| `{one.name}` | {one.kind.value} | {one.languages or 'all'} |\n" for one in ENCODINGS
    )
    before, after = page.split(HEADER)
    return before + HEADER + rows + re.sub(r"\A(\|.*\n)*", "", after)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
