"""An answer for `result` when the only evidence is still in the buffer."""

from stream_detect import _tuning
from stream_detect._hints import Settings
from stream_detect._model import loaded
from stream_detect._probers import utf8
from stream_detect._probers.fresh import new_statistics
from stream_detect._result import Detection


def guess(data: bytes, settings: Settings, *, is_ebcdic: bool = False) -> Detection:
    if not is_ebcdic:
        if data.isascii():
            return settings.plain_answer()
        answer = settings.utf8_answer()
        if answer and utf8.is_clearly_utf8(*utf8.survey(data, cut_off=True)):
            return answer
    model = loaded()
    sample = data.translate(model.ebcdic_to_ascii) if is_ebcdic else data
    return new_statistics(settings, is_ebcdic).extended(sample[: _tuning.BLOCK_BYTES]).answer()
