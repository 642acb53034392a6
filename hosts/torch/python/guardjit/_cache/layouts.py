"""Guards that fix the facts of an array, such as its dtype and sizes."""

import operator
from collections.abc import Iterable

from ..guards import TensorMatch
from . import arrays
from .paths import Fact, Paths
from .sources import Source
from .values import Values


class Layouts:
    def __init__(self, paths: Paths, values: Values) -> None:
        self._paths, self._builder, self._values = paths, paths.builder, values

    def fact_is(self, fact: Fact, expected: object) -> None:
        word = self._paths.in_place(fact)
        if fact.name in ("dtype", "device"):
            # These have other spellings, such as np.float32 and "cpu".
            actual = self._builder.value(self._paths.asked(fact))
            if actual == expected or str(actual) == expected:
                expected = actual
            # Native code takes the word that it expects from this call's array.
            word = word if expected is actual else None
        if word:
            self._builder.equals(word, expected)
        else:
            self._values.equals(self._paths.asked(fact), expected)

    def dims_are(self, dims: Fact, expected: Iterable[int | None]) -> None:
        numbers = list(expected)
        self.fact_is(Fact(dims.array, "ndim"), len(numbers))
        for dim, each in enumerate(numbers):
            if each is not None:
                self.fact_is(dims._replace(dim=dim), operator.index(each))

    def match(self, array: Source, match: TensorMatch) -> None:
        value = self._paths.value(array)
        self._values.type_is(self._paths.native(array), type(value))
        if match.dtype is not None:
            self.fact_is(Fact(array, "dtype"), match.dtype)
        # The class has already said that a NumPy array is on the CPU.
        if match.device is not None and not (arrays.is_numpy(value) and match.device == "cpu"):
            self.fact_is(Fact(array, "device"), match.device)
        for name, numbers in (("size", match.sizes), ("stride", match.strides)):
            if numbers is not None:
                self.dims_are(Fact(array, name), numbers)

    def fix(self, array: Source) -> None:
        """Guards the class, dtype, device and rank that it has now."""
        self.match(array, TensorMatch.like(self._paths.value(array), dynamic=True))
