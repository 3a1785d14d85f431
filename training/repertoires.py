"""Each single-byte encoding's characters, as its codec gives them."""

from stream_detect._encodings.records import ENCODINGS, Encoding, Kind

#: Stands for EBCDIC's NL, which is text, although it decodes to a C1 control.
NEW_LINE = "\u2028"


def _decoded(encoding: Encoding) -> str:
    chars = "".join(bytes([byte]).decode(encoding.name, "replace") for byte in range(256))
    return chars.replace("\x85", NEW_LINE) if encoding.kind is Kind.EBCDIC else chars


def _ebcdic_to_ascii() -> list[int]:
    pages = [_decoded(encoding) for encoding in ENCODINGS if encoding.kind is Kind.EBCDIC]
    high_bytes = iter(range(128, 256))
    table = []
    for chars in zip(*pages, strict=True):
        if len(set(chars)) > 1 or chars[0] > "\x9f":
            table.append(next(high_bytes))
        else:
            table.append(ord(chars[0]) if chars[0].isascii() else 1)
    return table


EBCDIC_TO_ASCII = _ebcdic_to_ascii()


def repertoire(encoding: Encoding) -> str:
    if encoding.kind is Kind.SINGLE_BYTE:
        return _decoded(encoding)
    chars = [chr(byte) if byte < 128 else "\ufffd" for byte in range(256)]
    if encoding.kind is Kind.EBCDIC:
        for byte, char in zip(EBCDIC_TO_ASCII, _decoded(encoding), strict=True):
            if byte >= 128:
                chars[byte] = char
    return "".join(chars)
