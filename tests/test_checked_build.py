"""`make test` runs the core's tests again on a build with bounds checks, and this beside them."""

import os
from importlib.machinery import ExtensionFileLoader
from pathlib import Path

import pytest

from stream_detect._layout import scanning


@pytest.mark.skipif(os.environ.get("STREAM_DETECT_CHECKED") != "1", reason="the ordinary build")
def test_the_checked_build_is_the_one_that_is_imported():
    assert Path(scanning.__file__).is_relative_to(Path(__file__).parents[1] / "build/checked")
    assert isinstance(scanning.__loader__, ExtensionFileLoader)
    with pytest.raises(IndexError):
        scanning.first_high(b"ab", 0, 3)
