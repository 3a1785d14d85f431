"""Uses an installed stream-detect, in an environment that has nothing else.

    python .ci/use-installed.py compiled|uncompiled

It prints the answers for some inputs, one a line, so that two installations can be compared.
"""

import asyncio
import importlib.metadata
import importlib.util
import subprocess
import sys
import sysconfig
import warnings
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import stream_detect as sd

RUSSIAN = "Поезд отправляется с третьего пути через десять минут.\n"
FRENCH = "Le train à destination de Genève partira dès que possible.\n"
SENTENCES = {
    RUSSIAN: "cp1251 koi8-r cp866 utf-8 utf-16-le",
    FRENCH: "cp1252 mac-roman cp850 cp500 utf-32",
    "Příští vlak odjíždí ze třetího nástupiště.\n": "cp1250 iso8859-2",
    "Το τρένο αναχωρεί σε δέκα λεπτά.\n": "cp1253",
    "次の電車は十分後に三番線から発車します。\n": "cp932 euc_jp iso2022_jp utf-16-be",
    "下一班火车十分钟后从三号站台出发。\n": "gb18030 hz",
    "下一班火車十分鐘後從三號月台出發。\n": "cp950",
    "다음 열차는 십 분 후에 출발합니다.\n": "cp949",
}
WHOLE = [text.encode(name) for text, names in SENTENCES.items() for name in names.split()]
INPUTS = [
    *WHOLE,
    # Short inputs are in doubt, so any difference in a cost shows in their confidence.
    *(data[:12] for data in WHOLE),
    (RUSSIAN.encode("cp1251") + FRENCH.encode("cp1252") + RUSSIAN.encode()) * 5,
    RUSSIAN.encode()[:21] + b"\n" + RUSSIAN.encode(),
]


def check_files(is_compiled: bool) -> None:
    package = Path(sd.__file__).parent
    assert package.is_relative_to(sys.prefix), f"{package} is not an installed copy"
    for tool in "numpy", "Cython":
        assert importlib.util.find_spec(tool) is None, f"{tool} was installed with the package"
    names = {file.name for file in importlib.metadata.files("stream-detect")}
    assert {"NOTICE", "py.typed"} <= names
    assert b"\xc4\xa1".decode("euc-tw") == "一"
    typed = {path.with_suffix(EXTENSION_SUFFIXES[0]) for path in package.rglob("*.pxd")}
    compiled = set(package.rglob(f"*{EXTENSION_SUFFIXES[0]}"))
    assert typed and compiled == (typed if is_compiled else set())


def check_warning(is_compiled: bool) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for data in b"plain\n", RUSSIAN.encode():
            sd.read(data)
        assert not caught, "ASCII and UTF-8 need no warning"
        for data in RUSSIAN.encode("cp1251"), FRENCH.encode("cp1252"):
            sd.read(data)
            assert [one.category for one in caught] == ([] if is_compiled else [RuntimeWarning])


def check_interfaces() -> None:
    data = RUSSIAN.encode("cp1251")

    async def chunks():
        for start in range(0, len(data), 5):
            yield data[start : start + 5]

    async def read():
        return "".join([text async for text in sd.decode(chunks())])

    assert asyncio.run(read()) == RUSSIAN
    command = Path(sysconfig.get_path("scripts"), "stream-detect")
    assert subprocess.check_output([command, "cat"], input=data) == RUSSIAN.encode()


def main() -> None:
    is_compiled = {"compiled": True, "uncompiled": False}[sys.argv[1]]
    check_files(is_compiled)
    check_warning(is_compiled)
    check_interfaces()
    for data in INPUTS:
        print(ascii((sd.detect(data), sd.read(data).text)))


main()
