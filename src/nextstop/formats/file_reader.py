"""What a reader of whole files offers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.options import ImportOptions
from nextstop.formats.streams.source import Source


class FileReader(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Collector], Iterator[Batch]]
    # Files of places are read first, so that the visits in other files can name them.
    lists_places: Callable[[Source, ImportOptions], bool] = lambda source, options: False
