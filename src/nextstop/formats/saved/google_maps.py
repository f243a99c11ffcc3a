"""From Google Takeout: starred places and reviews, which are GeoJSON, and lists, which are CSV."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps.own_places import Position
from nextstop.formats.gps.trackers import position_of
from nextstop.formats.saved.entries import UNNAMED, add_saved
from nextstop.formats.tables.grid import Row, Table
from nextstop.formats.tables.headers import GEOMETRIES, SPELLINGS, header_key, header_keys
from nextstop.formats.values import as_degrees, as_dict, as_number, as_text, first_of

Record = dict[str, Any]
NO_STARS = "the review has no rating from 1 to 5"
NOT_A_PLACE = "the saved link is not to a place on Google Maps"
LINK = re.compile(
    r"(?i)https?://(maps\.google\.[a-z.]+|(www\.)?google\.[a-z.]+/maps|(maps\.app\.)?goo\.gl)\b"
)
_STARS = "fivestarratingpublished", "starrating"
_REVIEWS = "reviewtextpublished", "reviewcomment", "questions"
# An operator's catalogue may link to Google Maps too, but it has other properties besides these.
_OF_CATALOGUES = "id", "name", "category"
_MARKS = frozenset({"google_maps_url", "Google Maps URL", "five_star_rating_published"})
_OF_OTHER_TABLES = {*GEOMETRIES}.union(*(SPELLINGS[x] for x in ("lat", "user", "time", "date")))
_URLS = "url", "itemcontenturl"
_MOST_COLUMNS = 8


def is_saved(key: str, record: Record) -> bool:
    properties = as_dict(record.get("properties"))
    if _MARKS.isdisjoint(properties):
        return "Business Name" in as_dict(properties.get("Location"))
    fields = header_keys(properties)
    if not fields.keys().isdisjoint(_OF_CATALOGUES):
        return False
    is_bare = "title" not in fields and not fields.keys().isdisjoint(("date", "comment"))
    return is_bare or "published" in fields or isinstance(fields.get("location"), dict | list)


class SavedFeatures:
    """Until 2023 the fields had names such as `Business Name`, and since then `name`."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector

    def read(self, key: str, record: Record, line: int) -> None:
        fields = header_keys(as_dict(record.get("properties")))
        location = first_of(fields, "location")
        place = header_keys(
            as_dict(location[0] if location and isinstance(location, list) else location)
        )
        link, address = as_text(fields.get("googlemapsurl")) or "", as_text(place.get("address"))
        name = as_text(first_of(place, "name", "businessname"))
        title = as_text(fields.get("title"))
        if title and not (re.search(r"\d", title) and (address or "").startswith(title)):
            name = name or title
        if not place:
            name = name or _searched_for(link)
        stated = header_keys(as_dict(place.get("geocoordinates"))) or place
        positions = (
            position_of(as_dict(record.get("geometry")).get("coordinates")),
            (as_degrees(stated.get("latitude"), "lat"), as_degrees(stated.get("longitude"), "lon")),
        )
        at = next((x for x in positions if any(x)), _position_in(link))
        rating = as_number(first_of(fields, *_STARS))
        if not fields.keys().isdisjoint(_STARS + _REVIEWS) and not 1 <= (rating or 0) <= 5:
            self._collector.skip(NO_STARS, line)
        else:
            time = first_of(fields, "date", "published", "updated")
            add_saved(self._collector, line, name, at, time, address, rating)

    def finish(self) -> None:
        pass


class ListLayout(NamedTuple):
    header: Row
    columns: dict[str, int]


def list_layout(table: Table) -> ListLayout | None:
    """`Title,Note,URL`, in the user's language and perhaps below the list's description."""
    for row in table.head:
        keys = [header_key(cell[:100]) for cell in row.cells]
        url = next((i for i, key in enumerate(keys) if key in _URLS), None)
        if url is not None and not _OF_OTHER_TABLES.isdisjoint(keys):
            return None  # a table of places or visits may link to Google Maps too
        if url is None or not 2 <= sum(map(bool, keys)) <= _MOST_COLUMNS:
            continue
        has_links = any(LINK.match(cell) for x in table.head for cell in x.cells[url : url + 1])
        # In any language the title is first, and the link third.
        first = next(i for i, key in enumerate(keys) if key)
        if {"title", "note"} <= set(keys) or (has_links and ("title" in keys or url == first + 2)):
            title = keys.index("title") if "title" in keys else first
            return ListLayout(row, {"title": title, "url": url})
    return None


def read_list(table: Table, layout: ListLayout, collector: Collector) -> Iterator[Batch]:
    collector.note("Read as a list from Google Maps.")
    header, columns = layout
    for block in table.blocks(columns, len(header.cells)):
        for line, *cells in block.select("line", *columns).iter_rows():
            title, link = ((x or "").strip() for x in cells)
            if line <= header.line or not (title or link):
                continue
            if not LINK.match(link):
                collector.skip(NOT_A_PLACE, line)
            elif re.search(r"/maps/search/[-+\d]", link):  # "Dropped pin", in any language
                collector.skip(UNNAMED, line)
            else:
                add_saved(collector, line, title, _position_in(link))
    for note in table.notes:
        collector.note(note)
    yield from ()


def _position_in(link: str) -> Position:
    """The place's own. What follows an `@` is only the middle of the view."""
    found = re.search(r"!3d(-?[\d.]{1,20})!4d(-?[\d.]{1,20})", link)
    return (as_number(found[1]), as_number(found[2])) if found else (None, None)


def _searched_for(link: str) -> str | None:
    """Where Google gives no location, the link has a name and an address, or coordinates."""
    found = re.search(r"[?&]q=([^&]*)", link)
    return unquote_plus(found[1]).partition(",")[0] if found else None
