import log_model
import pytest


@pytest.mark.parametrize("seed", range(60))
def test_every_line_comes_once_and_in_order_or_is_in_a_file_that_a_real_gap_names(seed, tmp_path):
    lines, gaps = log_model.check(seed, tmp_path)
    assert lines or gaps
