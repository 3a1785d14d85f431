"""A log's lines as JSON: what `json.dumps` gives for each `Line`, but several times as fast."""

import json
from functools import lru_cache, partial
from json.encoder import encode_basestring_ascii

from stream_detect._cli.reports import name_as_text
from stream_detect._streams.lines import Batch


def as_json(batch: Batch, path: str, file_id: str) -> str:
    texts, bounds = batch.lines, batch.bounds()
    endings = batch.labels(partial(_last_fields, path, file_id))
    rows, end = [], f"{bounds[0]}"
    for index in range(len(texts)):
        text, offset, ending = texts[index], bounds[index + 1], endings[index]
        start, end = end, f"{offset}"
        if text.isascii() and not _needs_escapes(text):
            rows.append(f'{{"text": "{text}", "offset": {start}, "end": {end}, {ending}')
        else:
            text = encode_basestring_ascii(text)
            rows.append(f'{{"text": {text}, "offset": {start}, "end": {end}, {ending}')
    return "".join(rows)


@lru_cache(256)
def _last_fields(path: str, file_id: str, encoding: str | None, confidence: float) -> str:
    origin = {"path": name_as_text(path), "file_id": file_id}
    return json.dumps({"encoding": encoding, "confidence": confidence, **origin})[1:] + "\n"


def _needs_escapes(text: str) -> bool:
    for character in text:
        code = ord(character)
        if code < 0x20 or code in (0x22, 0x5C, 0x7F):
            return True
    return False
