import log_model
import pytest

#: Each of these has shown a fault that the first sixty did not.
RARE = [
    *(217, 373, 387, 413, 452, 510, 653, 754, 1006, 1015, 1029, 1367, 1860, 2276, 2285, 2467),
    *(2599, 2760, 3314, 3436, 3444, 3769, 3874, 4092, 4255, 4550, 4652, 5809, 6050, 6277, 7480),
    *(8021, 8228, 9595, 11164, 12265, 12356, 12386, 14109, 15006, 17466, 23262),
    *(24852, 25145, 33335, 33998, 34167, 50825, 205298, 205564, 205888, 302023, 601903),
    702011,
]


@pytest.mark.parametrize("seed", [*range(60), *RARE])
def test_every_line_comes_once_and_in_order_or_is_in_a_file_that_a_real_gap_names(seed, tmp_path):
    lines, gaps = log_model.check(seed, tmp_path)
    assert lines or gaps


@pytest.mark.parametrize("seed", [*range(15), 314, 397, 436, 1200, 1473, 2797])
def test_so_too_where_the_glob_reaches_a_folder_of_rotations(seed, tmp_path):
    lines, gaps = log_model.check(seed, tmp_path, is_recursive=True)
    assert lines or gaps
