"""The named amenities, shops, sights and leisure places in an OpenStreetMap extract."""

import mmap
import os
import tempfile
import traceback
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from nextstop.core.errors import InputError
from nextstop.formats.batch import Batch
from nextstop.formats.catalogues.osm import OSM_TYPES, PLACE_KEYS, centre, closure, osm_place
from nextstop.formats.catalogues.osm_status import FORMER_KEYS, is_former_place
from nextstop.formats.collector import Collector
from nextstop.formats.places import RawPlace
from nextstop.formats.streams.source import Source

MAX_DESCRIPTORS = 2**16
Points = list[tuple[float, float]]


def is_pbf(source: Source) -> bool:
    return source.head[4:15] == b"\n\tOSMHeader"


def read_pbf(source: Source, collector: Collector) -> Iterator[Batch]:
    collector.note("Read as an OpenStreetMap extract.")
    collector.is_map = True
    with source.as_file() as file, _node_index() as index:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with closing(_places(data, index)) as places:
            for count, place in enumerate(places, 1):
                collector.add_place(place, None)
                if count % 1000 == 0:
                    source.progress("Finding places in", count, None)
    yield from collector.full()


@contextmanager
def _node_index() -> Iterator[Path]:
    """osmium never closes the file, so Linux would keep its space and Windows not delete it."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "nodes")).touch()
        try:
            yield path
        finally:
            index = path.stat()
            for descriptor in range(MAX_DESCRIPTORS):
                with suppress(OSError):
                    if os.path.samestat(os.fstat(descriptor), index):
                        os.close(descriptor)
                        break


def _places(data: Any, node_index: Path) -> Generator[RawPlace, None, None]:
    """Ways need the positions of all nodes, which are kept in a file and not in memory."""
    import osmium  # slow to load

    def objects(kinds: Any) -> Any:
        return osmium.FileProcessor(osmium.io.FileBuffer(data, "pbf"), kinds)

    try:
        # Relations come last in a file, but say which of its ways to remember.
        relations = [
            (x.id, dict(x.tags), [m.ref for m in x.members if m.type == "w"])
            for x in objects(osmium.osm.RELATION)
            if _is_place(x.tags)
        ]
        outlines: dict[int, Points] = {way: [] for _, _, ways in relations for way in ways}
        telling = osmium.filter.KeyFilter("name", "shop", *FORMER_KEYS)
        telling.enable_for(osmium.osm.NODE)
        for x in (
            objects(osmium.osm.NODE | osmium.osm.WAY)
            .with_locations(f"sparse_file_array,{node_index}")
            .with_filter(telling)
        ):
            if x.is_way() and x.id in outlines:
                outlines[x.id] = _points(x)
            if _is_place(x.tags):
                id_ = f"{OSM_TYPES[x.type_str()]}/{x.id}"
                yield _place(id_, dict(x.tags), centre(_points(x)))
    except (RuntimeError, ValueError, IndexError) as error:
        traceback.clear_frames(error.__traceback__)  # they keep the index mapped
        raise InputError("the PBF data is cut short or damaged. Download it again.") from None
    for number, tags, ways in relations:
        yield _place(f"relation/{number}", tags, centre(x for way in ways for x in outlines[way]))


def _is_place(tags: Any) -> bool:
    """Or was one, since that is how a newer extract tells of a closure."""
    keys = {tag.k for tag in tags}
    if "name" in keys and not keys.isdisjoint(PLACE_KEYS):
        return True
    return ("shop" in keys or not keys.isdisjoint(FORMER_KEYS)) and is_former_place(dict(tags))


def _place(id_: str, tags: dict[str, str], at: tuple[float | None, float | None]) -> RawPlace:
    return closure(id_, at) if is_former_place(tags) else osm_place(id_, tags, at)


def _points(item: Any) -> Points:
    """Those that the extract holds: a way may run over its edge."""
    nodes = item.nodes if item.is_way() else [item]
    return [(node.lat, node.lon) for node in nodes if node.location.valid()]
