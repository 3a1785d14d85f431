from pathlib import Path

import pytest


def test_explain_shows_candidates_and_their_first_difference(cli):
    Path("menu").write_bytes(b"plain\n" * 20_000 + b"\x1b[1m: \xe0\xe1\n")
    code, out, _ = cli("explain", "menu")
    _, candidates, differences, advice = out.split("\n\n")
    best, rival = (row.split()[0] for row in candidates.splitlines()[1:3])
    readings = [b"\xe0\xe1".decode(name) for name in (best, rival)]
    expected = [rival, "20001", "\\x1b[1m:", readings[0], "\\x1b[1m:", readings[1]]
    assert (code, differences.splitlines()[1].split()) == (0, expected)
    assert "neg/low/med/pos" in candidates
    assert "--encoding" in advice


@pytest.mark.parametrize(
    ("name", "code", "start"),
    [("ja.txt", 0, "ja.txt: euc_jp"), ("image.png", 0, "image.png: binary"), ("missing", 1, "")],
)
def test_explain_answers_as_detect_does(cli, name, code, start):
    status, out, _ = cli("explain", name)
    assert (status, out.startswith(start)) == (code, True)
