"""`preload`: all the work that the first legacy text would otherwise have to wait for."""

from stream_detect import _model
from stream_detect._decoder import Decoder

_SAMPLE = "Привет, как дела?\n".encode("cp1251") + "こんにちは\n".encode("cp932")
_is_done = False


def preload() -> None:
    """Load the model now, as before a fork or a server's start. Later calls cost nothing."""
    global _is_done
    with _model.loading:
        if not _is_done:
            # The table of byte pairs would otherwise fill as bytes are met, for up to 0.1 s a step.
            _model.load().pairs.rows(bytes(range(256)))
            # Decoding also imports the code that goes with the model.
            decoder = Decoder(mixed=True, content_type="text/plain; charset=cp1251")
            decoder.feed(_SAMPLE)
            decoder.close()
            _is_done = True
