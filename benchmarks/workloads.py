"""Generated inputs, sources and table printing for the benchmarks."""

import random
from collections.abc import AsyncIterator, Iterable, Sequence

KB, MB = 1024, 1024 * 1024

SENTENCES = {
    "en": "the server answered the request after a short wait and then closed the connection",
    "fr": "le serveur a répondu à la demande puis il a fermé la connexion sans aucun message",
    "ru": "сервер ответил на запрос после короткой паузы и затем закрыл это соединение",
    "pl": "serwer odpowiedział na żądanie po krótkiej przerwie a następnie zamknął połączenie",
    "el": "ο διακομιστής απάντησε στο αίτημα μετά από λίγη ώρα και έκλεισε τη σύνδεση",
    "ja": "サーバーは 少し 待って から 要求に 応答し、 その後で 接続を 静かに 閉じました。",
    "zh": "服务器 等待 片刻 之后 回答了 这个 请求， 然后 关闭了 我们的 网络 连接。",
    "ko": "서버는 잠시 기다린 뒤에 요청에 응답하고 나서 연결을 조용히 닫았습니다",
}

#: Each kind's lines cycle through these languages and encodings.
KINDS = {
    "ASCII": [("en", "ascii")],
    "UTF-8": [("ru", "utf-8"), ("en", "utf-8"), ("ja", "utf-8"), ("fr", "utf-8")],
    "Western": [("fr", "cp1252")],
    "Cyrillic": [("ru", "cp1251")],
    "CJK": [("ja", "cp932")],
    "UTF-16": [("ru", "utf-16-le")],
    "HTML": [("pl", "cp1250")],
    "mixed log": [("ru", "utf-8"), ("fr", "cp1252"), ("ja", "cp932")],
}

_chance = random.Random(0)


def line(language: str) -> str:
    """A log line that differs from one call to the next."""
    words = SENTENCES[language].split()
    _chance.shuffle(words)
    return f"12:{_chance.randrange(60):02}:{_chance.randrange(60):02} INFO {' '.join(words)}\n"


def content(kind: str, size: int) -> bytes:
    """Whole lines, about `size` bytes of them; beyond 256 KB they repeat."""
    block = bytearray()
    while len(block) < min(size, 256 * KB):
        for language, encoding in KINDS[kind]:
            text = line(language)
            block += (f"<p>{text[:-1]}</p>\n" if kind == "HTML" else text).encode(encoding)
    return bytes(block) * max(round(size / len(block)), 1)


def cut(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


async def generate(chunks: Iterable[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
