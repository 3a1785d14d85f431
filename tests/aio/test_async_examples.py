import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
OUTPUTS = {
    "download_httpx": """
        Поезд в Казань отправляется вечером.
        Билеты ещё есть, но их осталось немного.
        read as cp1251, not cp1252
    """,
    "download_aiohttp": """
        ['駅', '天気']
        ['東京', '朝から雨が降っています']
        ['大阪', '午後には晴れるでしょう']
    """,
    "upload_starlette": """
        Zażółć gęślą jaźń to znane zdanie.
        Dziękujemy za przesłanie zgłoszenia.
        {'encoding': 'cp1250'}
    """,
    "read_aiofiles": """
        Το πλοίο για τη Νάξο φεύγει στις επτά.
        Τα εισιτήρια είναι έτοιμα.
        read as cp737
    """,
    "line_server": """
        koi8-r: Добрый вечер, как у вас дела?
        cp949: 안녕하세요, 오늘 날씨가 참 좋네요.
        cp1252: Un café, s'il vous plaît.
        utf-16: Καλημέρα σε όλους.
    """,
    "resumable_tail": """
        Сервер запущен и ждёт запросов
        pause
        Получен первый запрос
        新しいログファイルを開きました
        end
    """,
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_example(name):
    run = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py"],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONUTF8": "1"},
        timeout=60,
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.splitlines() == [line.strip() for line in OUTPUTS[name].strip().splitlines()]
