"""One JSON array as JSON Lines, so that Arrow can parse it piece by piece."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Integers
from gia_dist.jit import kernel

_QUOTE, _BACKSLASH, _COMMA, _SPACE, _LINE_FEED, _RETURN = b'"\\, \n\r'
_OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"


class ArrayAsLines(io.RawIOBase):
    def __init__(self, source: Any) -> None:
        self._source = source
        self._state = np.zeros(3, np.int64)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        if not data and self._state.any():
            raise ValueError("its JSON array is not closed")
        buffer[: len(data)] = data
        _break_elements(np.frombuffer(buffer, np.uint8, len(data)), self._state)
        return len(data)

    def close(self) -> None:
        self._source.close()
        super().close()


@kernel
def _break_elements(text: NDArray[np.uint8], state: Integers) -> None:
    """End each element with a line break and remove all others, keeping every byte's place."""
    depth, in_string, is_escaped = state[0], state[1] != 0, state[2] != 0
    for index in range(len(text)):
        byte = text[index]
        if in_string:
            in_string = is_escaped or byte != _QUOTE
            is_escaped = not is_escaped and byte == _BACKSLASH
        elif byte == _QUOTE:
            in_string = True
        elif byte in (_OPEN_ARRAY, _OPEN_OBJECT):
            if depth == 0 and byte == _OPEN_ARRAY:
                text[index] = _SPACE
            depth += 1
        elif byte in (_CLOSE_ARRAY, _CLOSE_OBJECT):
            depth -= 1
            if depth == 0 and byte == _CLOSE_ARRAY:
                text[index] = _LINE_FEED
        elif byte == _COMMA and depth == 1:
            text[index] = _LINE_FEED
        elif byte in (_LINE_FEED, _RETURN):
            text[index] = _SPACE
    state[0], state[1], state[2] = depth, in_string, is_escaped
