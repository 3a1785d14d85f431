"""Streams in many encodings arrive a few bytes at a time, and come out as text."""

import sys

import anyio

import stream_detect as sd

STREAMS = {
    "cp932": "朝の電車はとても混んでいましたが、窓から見える山がきれいでした。\n"
    "駅に着いたら、まず温かいコーヒーを飲むつもりです。\n",
    "koi8-r": "Утром на реке стоял густой туман, и паром задержали на целый час.\n"
    "Пассажиры пили чай и обсуждали погоду.\n",
    "cp1252": "Le café près de l’école ouvre très tôt, même en été.\n"
    "On y sert des crêpes, du thé et un gâteau à la crème qui coûte 3 €.\n"
    "Hélène s’y arrête après le marché, où elle achète des pêches mûres.\n"
    "Son frère, déjà là, préfère la fenêtre côté forêt.\n"
    "À Noël, la façade est décorée d’étoiles dorées et de rubans argentés.\n"
    "Les élèves répètent à côté une pièce de théâtre écrite l’année dernière.\n",
    "gb18030": "图书馆今天晚上九点关门，请大家提前把书还到一楼的服务台。\n"
    "明天上午有一场关于城市历史的讲座，欢迎参加。\n",
    "iso8859-7": "Το πλοίο για το νησί φεύγει στις οκτώ, αν το επιτρέψει ο καιρός.\n"
    "Άφησα τα εισιτήρια πάνω στο τραπέζι της κουζίνας.\n",
    "cp949": "도서관은 오늘 저녁 아홉 시에 문을 닫습니다.\n"
    "빌린 책은 일 층 안내 창구에 반납해 주세요.\n",
    "cp852": "Pociąg do Łodzi odjeżdża z drugiego peronu.\n",
    "utf-16-le": "A Windows log with no byte order mark: 12 °C, naïve, 東京.\n",
}
CHUNK = 5


async def drip(data):
    for start in range(0, len(data), CHUNK):
        await anyio.sleep(0.005)
        yield data[start : start + CHUNK]


def sure_at(data):
    """The number of bytes after which a Prober needs no more."""
    prober = sd.Prober()
    for count in range(1, len(data) + 1):
        prober.feed(data[count - 1 : count])
        if prober.done:
            return f"sure at byte {count} of {len(data)}"
    return f"decided at the end, byte {len(data)}"


async def main():
    for encoding, original in STREAMS.items():
        data, received = original.encode(encoding), ""
        async with sd.decode(drip(data)) as stream:
            async for text in stream:
                received += text
                print(text, end="", flush=True)
        result = stream.result
        print(f"  -> {result.encoding}, confidence {result.confidence:.4f}, {sure_at(data)}\n")
        if received != original:
            sys.exit(f"the {encoding} stream came out wrong")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")
    anyio.run(main)
