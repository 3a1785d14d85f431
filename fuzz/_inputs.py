"""Inputs with structure. The fuzzer cannot see into regular expressions and C codecs."""


def spliced(source, pieces):
    """The rest of the input, in which the byte 01 and the one after it pick one of `pieces`."""
    first, *parts = source.ConsumeBytes(source.remaining_bytes()).split(b"\x01")
    return first + b"".join(
        pieces[part[0] % len(pieces)] + part[1:] if part else b"\x01" for part in parts
    )
