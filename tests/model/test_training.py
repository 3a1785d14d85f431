"""The trainer's parts, on files that are small enough to count by eye."""

import numpy as np
import pytest

from training import derived, genres, kinds, neighbours, real_files
from training.evidence import evidence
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
    ("words", "genre"),
    [
        (" ┌──┐ name │ ", genres.DRAWING),
        (" key 'é' 'à' ± ", genres.TABLE),
        (" il est déjà là ", genres.TEXT),
        (" print 你好 ", genres.TEXT),
    ],
)
def test_genres(words, genre):
    assert genres.genre_of(File("package", "en", words)) == genre


def test_counts_leave_out_code_charts_and_the_joins_between_files():
    counts = neighbours.count([File("a", "en", " °± ──┐ "), File("a", "en", " ±° ")])
    degree, maths, line, space = kinds.ids("degree", "maths", "box light light", " ")
    assert counts.pairs[degree, maths] == counts.pairs[space, space] == 0
    assert counts.pairs[maths, degree] == counts.repeats[line] == 1
    odds = neighbours.following(counts.pairs)
    assert odds.min() > 0
    assert np.allclose(odds.sum(axis=1), 1)


def test_an_excerpt_is_whole_lines_with_the_first_high_byte():
    data = b"plain\n" * 9000 + b"caf\xe9\n" + b"more\n" * 9000
    excerpt = real_files.excerpt(data)
    assert len(excerpt) <= 16_384
    assert set(excerpt.splitlines(keepends=True)) == {b"plain\n", b"caf\xe9\n", b"more\n"}
    assert real_files.some_lines(excerpt) == [b"caf\xe9"]


def test_evidence_is_the_words_near_what_is_not_ascii_each_once():
    text = f"plain\n{'far ' * 9}near,\x1b[1mcafé/7 café 8\nplain\n{'─' * 30}\n"
    assert evidence(text) == f" r far near café 7 {'─' * 8} ".replace(" r ", " ar ")


def test_derived_layout_has_runs_of_ideographic_spaces_and_the_files_own_words():
    page = derived.laid_out(File("package", "ja", " 目次 " * 400)).evidence
    assert "\u3000" * 6 + "目次" in page
    assert set(derived.cjk_words(File("package", "ja", page))) <= {"目次", "目次目次"}


def test_derived_markup_has_cjk_words_in_place_of_the_others():
    markup = derived.in_markup(File("package", "en", " <b>café</b>={±} "), ["目次"] * 100)
    assert markup.evidence == " <b>目次</b>={目次} "
