"""The streaming core: bytes in, and spans of text that know their bytes out.

    bytes -> Buffer -> the current mode -> HoldQueue -> Span

`engine` drives it and has the table of modes. The usual mode is `segmenter`, which cuts 8-bit text
into ASCII, UTF-8 and legacy lines, and asks `classifier` which encoding wrote each legacy line.

One rule keeps the text the same however the bytes are cut into chunks: every decision falls at a
place that the bytes determine, and a bulk path takes only what the line-by-line path would.
"""
