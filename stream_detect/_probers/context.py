"""How much the ASCII words beside the evidence may say.

They tell the language, but only so far: names stand in English comments, and all text in markup.
So a hypothesis pays in full for a small lag behind the best on them, and ever less for more.
"""

import numpy as np

from stream_detect._model.format import UNIT, Array
from stream_detect._tuning import CONTEXT_NATS

_FULL = CONTEXT_NATS * UNIT
_LAGS = np.arange(1024)
_DAMPED: Array = np.minimum(_LAGS, _FULL * (1 + np.log(np.maximum(_LAGS / _FULL, 1)) / 2)).astype(
    np.int64
)


def damped(costs: Array) -> Array:
    lags: Array = costs - costs.item(costs.argmin())
    return _DAMPED.take(lags, mode="clip")
