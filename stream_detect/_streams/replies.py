"""Writing in the encoding that was read: a reply to a peer, or new text in a document."""

import re
from functools import cache
from itertools import product

from stream_detect._decoding.engine import Engine
from stream_detect._encodings.records import WITHOUT_BOM, keeps_ascii
from stream_detect._result import Detection, Evidence


def applies_to_ascii(detection: Detection) -> bool:
    """Whether even ASCII text is to be called by this encoding's name."""
    return detection.evidence is Evidence.CALLER or not keeps_ascii(detection.encoding or "")


def name_for_writing(detection: Detection) -> str:
    """A codec that adds no BOM. Text that merely happens to be ASCII goes on in UTF-8."""
    name = detection.encoding or "utf-8"
    if name == "ascii" and detection.evidence is not Evidence.CALLER:
        return "utf-8"
    return WITHOUT_BOM.get(name, name)


def encode_exactly(text: str, encoding: str) -> bytes:
    """Like `str.encode`, but refuse to write a look-alike, as EUC-JP's backslash for a yen sign."""
    try:
        data = _encode(text, encoding, "strict")
    except UnicodeEncodeError as error:
        error.encoding = encoding
        raise
    if (written := data.decode(encoding, "replace")) != text:
        pairs = enumerate(zip(text, written, strict=False))
        index = next((index for index, (wanted, got) in pairs if wanted != got), len(text) - 1)
        reason = "it would be read back as another character"
        raise UnicodeEncodeError(encoding, text, index, index + 1, reason)
    return data


def _encode(text: str, encoding: str, errors: str) -> bytes:
    data = text.encode(encoding, errors)
    if encoding != "cp932" or not (0xED in data or 0xEE in data):
        return data
    codes = _ibm_extensions()
    return re.sub(rb"(?s)[\x81-\x9f\xe0-\xfc].", lambda code: codes.get(code[0], code[0]), data)


@cache
def _ibm_extensions() -> dict[bytes, bytes]:
    """cp932 has some characters twice. This maps the code that Python writes to Windows' own."""
    codes = map(bytes, product(range(0xFA, 0xFD), range(0x40, 0xFD)))
    copies = {code.decode("cp932", "ignore").encode("cp932", "ignore"): code for code in codes}
    return {copy: code for copy, code in copies.items() if copy.startswith((b"\xed", b"\xee"))}


def encode_reply(text: str, errors: str, engine: Engine) -> bytes:
    """In the encoding of the latest text. ASCII lines do not hide what came before them."""
    latest, earlier = engine.delivered or engine.result, engine.delivered_beyond_ascii
    if applies_to_ascii(latest):
        name = name_for_writing(latest)
    elif earlier and keeps_ascii(earlier.encoding or ""):
        name = name_for_writing(earlier)
    else:
        name = "utf-8"
    return _encode(text, name, errors)
