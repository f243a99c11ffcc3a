"""The weights that ship with nextstop. Their card is docs/results/built-in-model.md."""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from nextstop.core.indexes.id_index import IdIndex
from nextstop.core.places.kinds import KINDS, kind_of
from nextstop.models.fusion.inference import Weights

FILE = Path(__file__).with_name("built_in.safetensors")


@cache
def weights() -> Weights:
    """Their `categories.weight` has a row for no category, and then one for each kind."""
    return safetensors.numpy.load_file(FILE)


class KindCodes:
    """The embedding row of each of a catalogue's categories, remembered as the catalogue grows."""

    def __init__(self) -> None:
        self._source: IdIndex | None = None
        self._codes = np.zeros(0, np.int64)

    def of(self, categories: IdIndex) -> np.ndarray:
        codes = self._codes if categories is self._source else self._codes[:0]
        if len(codes) < len(categories):
            kinds = (kind_of(name or None) for name in categories.names[len(codes) :])
            codes = np.append(codes, [KINDS.index(kind) + 1 if kind else 0 for kind in kinds])
        self._source, self._codes = categories, codes
        return codes
