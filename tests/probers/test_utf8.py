from itertools import product

import pytest

from stream_detect._probers import utf8


def test_no_company_makes_a_western_character_suspect():
    company = ["", " ", "a", "é", "—"]
    for before, char, after in product(company, utf8.NEVER_SUSPECT, company):
        assert not utf8.suspect().search(before + char + after)


@pytest.mark.parametrize("lead", ["", "plain " * 200, "é" * 40])
def test_plausibility_rests_on_all_of_the_text(lead):
    assert not utf8.is_plausible(f"{lead} ͳ".encode())
    assert utf8.is_plausible(f"{lead} ͳ привет".encode())
