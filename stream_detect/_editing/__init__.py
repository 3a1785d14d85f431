"""Saves edited text in the bytes of the file that it was read from. No I/O.

`pieces` pairs each line of the original text with its bytes, `matching` finds which of those lines
each line of the edited text comes from, and `saving` puts the bytes together. `relabelling`
is for text that is saved as UTF-8 instead.
"""
