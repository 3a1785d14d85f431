"""Rewrite the table in docs/encodings.md from the records: python -m training.encodings_page"""

import re
from pathlib import Path

from stream_detect._encodings.records import ENCODINGS, Kind

PAGE = Path(__file__).parents[1] / "docs" / "encodings.md"
HEADER = "| Made for | Encodings, commonest first |\n|---|---|\n"
#: Each encoding is listed under the first of its languages.
_GROUPS = {
    "Western Europe": "en da nb pt fr is cy sv it es de",
    "Central Europe": "pl cs ro hr",
    "Baltic": "lt",
    "Cyrillic": "ru uk bg kk tg",
    "Greek": "el",
    "Turkish, Esperanto, Maltese": "tr eo",
    "Arabic, Persian, Urdu": "ar fa ur",
    "Hebrew": "he",
    "Thai": "th",
    "Vietnamese": "vi",
    "Chinese": "zh-Hans zh-Hant",
    "Japanese": "ja",
    "Korean": "ko",
}
_GROUP_OF = {tag: group for group, tags in _GROUPS.items() for tag in tags.split()}


def updated(page: str) -> str:
    names = {group: [] for group in (*_GROUPS, "EBCDIC")}
    for one in ENCODINGS[1:]:
        group = "EBCDIC" if one.kind is Kind.EBCDIC else _GROUP_OF[one.languages.split()[0]]
        names[group].append(f"`{one.name}`")
    rows = "".join(f"| {group} | {' '.join(listed)} |\n" for group, listed in names.items())
    before, after = page.split(HEADER)
    return before + HEADER + rows + re.sub(r"\A(\|.*\n)*", "", after)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
