"""The trained model. Importing this package is free; `load` brings in NumPy and the tables."""

import os
from threading import RLock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stream_detect._model.model import Model

_model: "Model | None" = None
#: Held while the model loads, and while code that needs NumPy is imported.
loading = RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for a load in another thread: the child could never finish half an import.
    os.register_at_fork(
        before=loading.acquire, after_in_parent=loading.release, after_in_child=loading.release
    )


class ModelNotLoaded(Exception):
    """Work stopped, with nothing lost, so that an event loop can call `load` in a thread."""


def loaded() -> "Model":
    """The model, for code that must not block on loading it."""
    if _model is None:
        raise ModelNotLoaded
    return _model


def load() -> "Model":
    global _model
    if _model is None:
        with loading:
            if _model is None:
                from stream_detect._model import format, model

                _model = model.Model(format.read(format.PATH))
    return _model
