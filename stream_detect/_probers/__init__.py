"""Emission: what a line's bytes cost under each hypothesis, by Gecko's three methods.

`sample` picks the words that count. `sequences` scores their byte pairs under all hypotheses at
once. For the multi-byte encodings that could win, `coding_scheme` reads the characters and
`distribution` scores them. `words` settles close calls, and `emission` runs them in that order.
"""
