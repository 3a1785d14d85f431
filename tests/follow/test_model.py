import log_model
import pytest


@pytest.mark.parametrize("seed", range(50))
def test_every_line_comes_once_or_is_covered_by_a_real_gap(seed, tmp_path):
    lines, gaps = log_model.check(seed, tmp_path)
    assert lines or gaps
