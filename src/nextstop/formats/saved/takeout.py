"""Finds the saved places among all else that a Google Takeout holds."""

import re
from collections.abc import Iterator
from contextlib import suppress

from nextstop.core.errors import InputError
from nextstop.core.progress import silent
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.saved import favourites, google_maps
from nextstop.formats.streams import archives
from nextstop.formats.streams.archives import Member
from nextstop.formats.streams.json_stream import json_records
from nextstop.formats.streams.source import Source
from nextstop.formats.tables.delimited import DelimitedTable
from nextstop.formats.values import as_dict

_FEATURES = re.compile(r'"(google_maps_url|Google Maps URL|five_star_rating_published)"')


def has_saved_places(member: Member) -> bool:
    """Drive's files may be anything, so one that cannot be read is simply not among them."""
    if member.suffix in (".json", ".geojson", ".csv", ".gpx", ".kml", ".kmz"):
        with suppress(InputError), member.open(silent) as source:
            if member.suffix == ".csv":
                has_links = google_maps.LINK.search(source.start())
                return bool(has_links and google_maps.list_layout(DelimitedTable(source)))
            if member.suffix.endswith("json"):
                return _has_saved_features(source)
            return bool(_pins_in(source))
    return False


def read_saved(read_any: favourites.Read, source: Source, collector: Collector) -> Iterator[Batch]:
    """All in a Takeout is its owner's, so pins are favourites even if no user is named."""
    pins = _pins_in(source)
    return favourites.read_pins(pins, collector) if pins else read_any(source, collector)


def _has_saved_features(source: Source) -> bool:
    if not _FEATURES.search(source.start()):
        return False
    key, record, _ = next(json_records(source.text(), ["features"]), ("", None, 0))
    return google_maps.is_saved(key, as_dict(record))


def _pins_in(source: Source) -> list[favourites.Pin]:
    if not archives.is_zip(source):
        return favourites.pins_in(source)
    with archives.members_of_zip(source) as members:
        for member in (x for x in members if x.suffix == ".kml"):
            with member.open(silent) as inner:
                return favourites.pins_in(inner)
    return []
