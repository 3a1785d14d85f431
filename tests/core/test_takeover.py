"""Where a mixture is expected, a new writer does not claim the lines that were held before it."""

import pytest
from samples import LOG_LINE, TEXTS

import stream_detect as sd


@pytest.mark.parametrize(
    ("first", "own", "language", "other"),
    [
        ("gideceğiz, öğleden", "cp1254", "de", "cp1252"),
        ("žvaigždes gulbių", "cp1257", "hr", "cp1250"),
        ("tržnicu rođake", "cp1250", "fr", "cp1252"),
    ],
)
def test_a_held_line_keeps_its_encoding_when_another_takes_over(first, own, language, other):
    opening = first + "\n" + LOG_LINE * 50
    # One word is little evidence, so the other encoding gains a line at a time.
    lines = [word + "\n" for word in TEXTS[language].split() if not word.isascii()]
    decoder = sd.Decoder(mixed=True)
    text = decoder.feed(opening.encode(own))
    text += "".join(decoder.feed(line.encode(other)) for line in lines) + decoder.close()
    assert text.startswith(opening)
    assert text.endswith("".join(lines[-3:]))
