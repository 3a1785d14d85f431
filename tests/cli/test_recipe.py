"""The recipe for migrating a repository in docs/cli.md, run as it stands."""

import re
import shlex
import subprocess
from pathlib import Path

from cli_support import TIMEOUT, files_under, git, plant

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
LINE = "Мы получили ваш заказ, и он будет доставлен завтра."
FILES = {
    "docs/greeting.txt": (f"{LINE}\n", "cp1251"),
    "index.html": (f'<!doctype html>\n<meta charset="windows-1251">\n<p>{LINE}</p>\n', "cp1251"),
    "notes.tex": (f"\\usepackage[cp1251]{{inputenc}}\n{LINE}\n", "cp1251"),
    "units.txt": ("grade: 5 ¾\n", "cp1252"),
    "README": (f"{LINE}\n", "utf-8"),
}


def steps():
    """Each command of the recipe, and the lines that the page shows for it."""
    recipe = PAGE.read_text("utf-8").split("## Migrating a repository")[1].split("\n## ")[0]
    for block in re.findall(r"```console\n(.*?)```", recipe, re.DOTALL):
        for step in block.split("$ ")[1:]:
            command, _, shown = step.partition("\n")
            yield shlex.split(command), shown


def lasting_lines(output):
    """Without what changes with each new model: the figures, and the guesses for one byte."""
    lines = re.sub(r"[\d.]+%|(?<=units.txt:).*|(?<=unsure ).*", "", output).splitlines()
    return [line for line in lines if not line.startswith("    ")]


def test_migrating_a_repository(cli, monkeypatch):
    plant({name: text.encode(encoding) for name, (text, encoding) in FILES.items()})
    monkeypatch.chdir("tree")
    git("init", "--quiet")
    plant({"info/exclude": b"*.html.orig\n"}, ".git")
    git("add", ".")
    git("commit", "--message", "Start")
    codes = []
    for (program, *arguments), shown in steps():
        if program == "git":
            git(*arguments)
        elif program == "stream-detect":
            code, out, err = cli(*arguments)
            codes.append(code)
            if shown:
                assert lasting_lines(
                    out if arguments[0] == "check" else err + out
                ) == lasting_lines(shown)
        else:
            subprocess.run([program, *arguments], check=True, timeout=TIMEOUT)
    assert codes == [1, 1, 0, 0, 0]
    assert git("status", "--porcelain") == ""
    assert {name: data for name, data in files_under().items() if not name.startswith(".git")} == {
        name: text.replace("windows-1251", "utf-8").replace("cp1251", "utf8").encode()
        for name, (text, _) in FILES.items()
    }
