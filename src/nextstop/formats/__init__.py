"""Readers that turn people's files into batches of places and visits."""

from nextstop.formats.batch import Batch, KnownPlaces, Skipped
from nextstop.formats.options import ReadOptions
from nextstop.formats.reader import catalogues_first, read_file

__all__ = ["Batch", "KnownPlaces", "ReadOptions", "Skipped", "catalogues_first", "read_file"]
