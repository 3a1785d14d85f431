"""Reads the test suites, and says what counts as a right answer."""

import codecs
import json
from collections import defaultdict
from typing import NamedTuple

from stream_detect._encodings.labels import resolve_label, superset

_FAMILIES = [
    {"shift_jis", "cp932", "shift_jis_2004", "shift_jisx0213"},
    {"euc_jp", "euc_jis_2004", "euc_jisx0213", "cp51932"},
    {"iso2022_jp", "iso2022_jp_1", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext"},
    {"gb2312", "gbk", "gb18030"},
    {"big5", "cp950", "big5hkscs"},
    {"euc_kr", "cp949"},
]


class Case(NamedTuple):
    data: bytes
    text: str | None
    encoding: str | None
    language: str | None
    origin: str

    @property
    def text_without_bom(self):
        return self.text and self.text.removeprefix("\ufeff")


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_suites(folder):
    suites = defaultdict(list)
    for row in read_jsonl(folder / "snippets.jsonl"):
        text, encoding = row["text"], row["encoding"]
        suites[row["suite"]].append(
            Case(text.encode(encoding), text, encoding, row["language"], "")
        )
    for row in read_jsonl(folder / "manifest.jsonl"):
        data, encoding = (folder / row["path"]).read_bytes(), row["encoding"]
        text = row.get("text") or (encoding and data.decode(encoding))
        suites["files"].append(Case(data, text, encoding, row["language"], row["path"]))
    return suites


def _case(data, encoding, origin):
    return Case(data, data.decode(encoding), encoding, None, origin)


def _whole_and_by_line(name, files):
    """Two suites from (data, encoding, origin): the files, and some lines of each, each alone."""
    from training.real_files import some_lines

    lines = {line: _case(line, *rest) for data, *rest in files for line in some_lines(data)}
    return {name: [_case(*file) for file in files], f"{name}, lines": list(lines.values())}


def _listed_files(folder):
    rows = read_jsonl(folder / "manifest.jsonl")
    return [((folder / row["path"]).read_bytes(), row["encoding"], row["path"]) for row in rows]


def read_wild(folder):
    return _whole_and_by_line("wild", _listed_files(folder / "wild"))


def read_whole(folder):
    return {"whole": [_case(*file) for file in _listed_files(folder / "whole")]}


def debian_suites():
    from training import real_files

    halves = {"Debian held out": [], "Debian fitted": []}
    for file in real_files.read():
        half = halves["Debian held out" if file.is_held_out else "Debian fitted"]
        half.append((file.data, file.encoding, file.path))
    return {
        name: cases
        for half, files in halves.items()
        for name, cases in _whole_and_by_line(half, files).items()
    }


def _python_name(name):
    try:
        return codecs.lookup(name).name
    except LookupError:
        return resolve_label(name)


def _decoded(data, name):
    try:
        return data.decode(name).removeprefix("\ufeff")
    except UnicodeError:
        return None


def is_same_text(case, text):
    """As the label reads it, or as one of its family does, which maps a few marks differently."""
    label = _python_name(case.encoding)
    kin = next((family for family in _FAMILIES if label in family), ())
    return text == case.text_without_bom or any(text == _decoded(case.data, name) for name in kin)


def is_right(case, name):
    """The input decodes strictly to the text, with two allowances for every tool alike."""
    if name is None or case.encoding is None:
        return name is case.encoding
    if not (name := _python_name(name)):
        return False
    label = _python_name(case.encoding)
    for tried in name, superset(name):
        text = _decoded(case.data, tried)
        is_kin = any({tried, label} <= family for family in _FAMILIES)
        if text is not None and (is_kin or text == case.text_without_bom):
            return True
    return False
