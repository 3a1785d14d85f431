from training.encodings_page import PAGE, updated


def test_the_page_lists_the_current_records():
    page = PAGE.read_text("utf-8")
    assert page == updated(page), "run: python -m training.encodings_page"
