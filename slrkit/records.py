"""Arrays and JSON values as one safetensors blob, which needs no unpickling to read."""

import json
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import safetensors.numpy

Arrays = dict[str, np.ndarray]


class Record(ABC):
    """Something that the cache can hold."""

    @abstractmethod
    def to_record(self) -> tuple[Arrays, dict[str, Any]]:
        """Return the arrays and the JSON values from which `from_record` rebuilds it exactly."""

    @classmethod
    @abstractmethod
    def from_record(cls, arrays: Arrays, values: dict[str, Any]) -> Self:
        """Rebuild what `to_record` took apart."""

    def to_bytes(self) -> bytes:
        arrays, values = self.to_record()
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        arrays["__values"] = np.frombuffer(json.dumps(values).encode(), np.uint8)
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = safetensors.numpy.load(content)
        values = json.loads(arrays.pop("__values").tobytes())
        return cls.from_record(arrays, values)
