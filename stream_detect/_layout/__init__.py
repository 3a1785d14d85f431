"""Layout: whether ASCII bytes stand for ASCII characters, which comes before any other question.

They do not in UTF-16, UTF-32, EBCDIC, ISO-2022, HZ or binary data. `costs` weighs those readings of
a few bytes on one scale. `opening` asks at a stream's start. The tests for a later line's stand
beside the mode that reads that layout, in `_decoding`.
"""
