"""The trainer's parts, on files that are small enough to count by eye."""

import numpy as np
import pytest

from training import genres, kinds, neighbours, real_files
from training.neighbours import File


def kind(char):
    return kinds.NAMES[kinds.IDS[ord(char)]]


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ("─┬┼╥┄", "box light light"),
        ("┌└├╓╭", "box none light"),
        ("╗╝╣╡", "box double none"),
        ("┏┣┍", "box none heavy"),
        ("│║┃", "box none none"),
    ],
)
def test_a_piece_of_a_box_is_known_by_its_arms(pieces, expected):
    assert set(map(kind, pieces)) == {expected}


@pytest.mark.parametrize(
    ("evidence", "genre"),
    [
        (" ┌──┐ name │ ", genres.DRAWING),
        (" key 'é' 'à' ± ", genres.TABLE),
        (" il est déjà là ", genres.TEXT),
        (" print 你好 ", genres.TEXT),
    ],
)
def test_genres(evidence, genre):
    assert genres.genre_of(File("package", "en", evidence)) == genre


def test_counts_leave_out_code_charts_and_the_joins_between_files():
    counts = neighbours.count([File("a", "en", " °± ──┐ "), File("a", "en", " ±° ")])
    suffix, maths, line, space = kinds.ids("suffix", "maths", "box light light", " ")
    assert counts.pairs[suffix, maths] == counts.pairs[space, space] == 0
    assert counts.pairs[maths, suffix] == counts.repeats[line] == 1
    odds = neighbours.following(counts.pairs)
    assert odds.min() > 0
    assert np.allclose(odds.sum(axis=1), 1)


def test_an_excerpt_is_whole_lines_with_the_first_high_byte():
    data = b"plain\n" * 9000 + b"caf\xe9\n" + b"more\n" * 9000
    excerpt = real_files.excerpt(data)
    assert len(excerpt) <= 16_384
    assert set(excerpt.splitlines(keepends=True)) == {b"plain\n", b"caf\xe9\n", b"more\n"}
    assert real_files.some_lines(excerpt) == [b"caf\xe9"]
