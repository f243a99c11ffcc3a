"""Readers that turn people's files and frames into batches of places, visits and fixes.

`registry` picks a reader, the reader hands what it finds to a `collector`, and batches come out.
"""

from nextstop.core.records.ingest import Skipped
from nextstop.formats.batch import Batch, KnownPlaces
from nextstop.formats.gps.fix import RawFix, check_fix
from nextstop.formats.gps.osmand import decode_osmand
from nextstop.formats.gps.trackers import decode_overland, decode_owntracks
from nextstop.formats.options import ImportOptions
from nextstop.formats.registry import catalogues_first, read_file, read_frame

__all__ = [
    "Batch",
    "ImportOptions",
    "KnownPlaces",
    "RawFix",
    "Skipped",
    "catalogues_first",
    "check_fix",
    "decode_osmand",
    "decode_overland",
    "decode_owntracks",
    "read_file",
    "read_frame",
]
