"""The language of text that is already decoded, found by spelling it in legacy encodings."""

import re
import unicodedata

from stream_detect._model import load
from stream_detect._probers.distribution import distribution
from stream_detect._probers.sequences import sequence_model
from stream_detect._probers.words import word_model

#: Between them, these spell all the languages of the model.
_SPELLINGS = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("viscii", "iso8859-3", "iso8859-14", "iso8859-16", "kz1048", "koi8-t"),
    *("cp932", "cp949", "gb18030", "cp950"),
)
_SAMPLE_CHARACTERS = 400
_UNSPELLABLE = 50
#: The model has Persian yeh as cp1256 writes it.
_RESPELLED = str.maketrans("ی", "ي")


def language_of(text: str) -> str | None:
    model = load()
    words = re.findall(r"[^\0-@\[-`{-\xbf\u2000-\u2fff]+", re.sub(r"<[^<>]*>", " ", text))
    # Where there is text beyond ASCII, that is what counts, and not a header before it.
    first = next((index for index, word in enumerate(words) if not word.isascii()), 0)
    sample = " ".join(words[max(first - 20, 0) : first + _SAMPLE_CHARACTERS])[:_SAMPLE_CHARACTERS]
    sample = f" {unicodedata.normalize('NFC', sample).translate(_RESPELLED)} "
    ranked = []
    for name in _SPELLINGS if words else ():
        encoded = sample.encode("gbk" if name == "gb18030" else name, "ignore")
        spelled = encoded.decode(name)
        lost = len(sample) - len(spelled)
        if lost > len(sample) // 5:
            continue
        for hypothesis in model.hypotheses(model.numbers[name]):
            if language := model.languages[hypothesis]:
                cost = _cost(hypothesis, encoded, spelled) + model.arrays["priors"][hypothesis]
                ranked.append((cost + _UNSPELLABLE * lost, language))
    return min(ranked)[1] if ranked else None


def _cost(hypothesis: int, data: bytes, text: str) -> int:
    model = load()
    if hypothesis < model.multi_byte_hypotheses:
        return distribution(model.languages[hypothesis]).cost(text)
    return sequence_model().cost(hypothesis, data) + word_model().correction(hypothesis, data)
