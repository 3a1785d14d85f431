"""Seeded logs with several writers, switches of layout, and damage."""

import random

from samples import LOG_LINE, TEXTS

LEGACY = [
    *(("fr", "cp1252"), ("de", "cp850"), ("pl", "cp1250"), ("ru", "cp1251"), ("ru", "koi8-r")),
    *(("el", "cp1253"), ("ja", "cp932"), ("ja", "euc_jp"), ("zh-Hans", "gbk"), ("ko", "cp949")),
]
OTHERS = [
    *((language, "utf-8") for language in ("fr", "ru", "ja", "en", "pl")),
    *(("en", "utf-16-le"), ("ru", "utf-16-le"), ("zh-Hans", "utf-16-le"), ("ja", "utf-16-be")),
    *(("de", "utf-16"), ("fr", "utf-8-sig"), ("ja", "iso2022_jp"), ("ko", "iso2022_kr")),
]
ODDITIES = [
    *(b"\n", b"\r\n", b"\r", b" ", b"\0", bytes(9), b"x" * 1100, LOG_LINE.encode() * 8, b"\x04"),
    *(b"\x1b[31m", b"\x1b", b"~", b"~{VPND~}", b"\x0e", b"<html><meta charset=koi8-r>"),
    *(b"\xff", b"\xc3", b"\xe2\x82", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xcd\xb3"),
    *(b"\xed\xa0\xbd\xed\xb8\x8a", b"\xe9\n" * 40, b"\x94 done\n"),
]


def phrase(chance, language, shortest=14, longest=40):
    text = TEXTS[language]
    start = chance.randrange(len(text) - shortest)
    return text[start : start + chance.randrange(shortest, longest)]


def _damaged(chance, line):
    at = chance.randrange(len(line) + 1)
    kind = chance.randrange(5)
    if kind == 0:
        return line[:at] + line[at + 1 :]
    if kind == 1:
        return line[:at] + b"\n" + line[at:]
    if kind == 2:
        return line[:at]
    return line[:at] + (chance.randbytes(9) if kind == 3 else chance.choice(ODDITIES)) + line[at:]


def messy_log(seed):
    """Bytes from up to four writers, who take turns by the line or in long runs."""
    chance = random.Random(seed)
    writers = chance.sample(LEGACY, chance.randrange(3)) + chance.sample(OTHERS, 2)
    writers = writers[: chance.randrange(2, 5)]
    stay, damage = chance.choice([0, 0.7, 0.95]), chance.choice([0, 0.03, 0.3])
    ending, prefix = chance.choice(["\n", "\r\n"]), chance.choice(["", "12:00:07 "])
    writer, lines = writers[0], [chance.choice([b"", b"The log starts here\n"])]
    for _ in range(chance.choice([4, 12, 70])):
        writer = writer if chance.random() < stay else chance.choice(writers)
        text = phrase(chance, writer[0], 1, 60) * chance.choice([1] * 30 + [40])
        line = (prefix + text + ending).encode(writer[1])
        lines.append(_damaged(chance, line) if chance.random() < damage else line)
    return b"".join(lines)
