"""The streaming core: bytes in, and spans of text that know their bytes out.

    bytes -> Buffer -> the current mode -> HoldQueue -> Span

`engine` drives it and has the table of modes, one for each layout. The usual mode is `eight_bit`,
which passes ASCII and evident UTF-8 and hands other lines to `legacy`. There a line either takes
the `fast_path`, or is scored and goes through the `filter` to a `writer`, who holds it until its
text is sure. `tally` counts what came out, which gives the answer for the whole stream.

One rule keeps the text the same however the bytes are cut into chunks: every decision falls at a
place that the bytes determine, and a bulk step takes only what line-by-line steps would.
"""
