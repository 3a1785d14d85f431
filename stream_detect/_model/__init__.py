"""The trained model, which all streams and threads share."""

from stream_detect._model.model import UTF8, Model, load

__all__ = ["UTF8", "Model", "load"]
