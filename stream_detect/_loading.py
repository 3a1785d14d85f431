"""`preload`: all the work that the first legacy text would otherwise have to wait for."""

from functools import cache

from stream_detect._decoder import Decoder

_SAMPLE = "Привет, как дела?\n".encode("cp1251") + "こんにちは\n".encode("cp932")


@cache
def preload() -> None:
    """Load the model now, as before a fork or a server's start. Later calls cost nothing."""
    decoder = Decoder(content_type="text/plain; charset=cp1251")
    decoder.feed(_SAMPLE)
    decoder.close()
