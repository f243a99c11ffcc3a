"""The named amenities, shops, sights and leisure places in an OpenStreetMap extract."""

import mmap
import os
import tempfile
import traceback
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from nextstop.core.errors import InputError
from nextstop.formats.batch import Batch
from nextstop.formats.catalogues.osm import PLACE_KEYS, closure, osm_place
from nextstop.formats.catalogues.osm_buildings import Points
from nextstop.formats.catalogues.osm_categories import is_sight
from nextstop.formats.catalogues.osm_status import FORMER_KEYS, is_former_place
from nextstop.formats.collector import Collector
from nextstop.formats.places import RawPlace
from nextstop.formats.streams.source import Source

MAX_DESCRIPTORS = 2**16
_ON_ROADS = "tourism", "amenity", "leisure", "shop", "historic", "place"


def is_pbf(source: Source) -> bool:
    return source.head[4:15] == b"\n\tOSMHeader"


def read_pbf(source: Source, collector: Collector) -> Iterator[Batch]:
    collector.note("Read as an OpenStreetMap extract.")
    collector.is_map = True
    with source.as_file() as file, _node_index() as index:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with closing(_places(data, index, not collector.options.keep_duplicates)) as places:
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


def _places(data: Any, node_index: Path, with_buildings: bool) -> Generator[RawPlace, None, None]:
    try:
        yield from _objects(data, node_index, with_buildings)
    except (RuntimeError, ValueError, IndexError) as error:
        traceback.clear_frames(error.__traceback__)  # they keep the index mapped
        raise InputError("the PBF data is cut short or damaged. Download it again.") from None


def _objects(data: Any, node_index: Path, with_buildings: bool) -> Iterator[RawPlace]:
    """Ways need the positions of all nodes, which are kept in a file and not in memory."""
    import osmium  # slow to load

    from nextstop.formats.catalogues.osm_shapes import Member, Shape, relation_shape, way_shape

    def objects(kinds: Any) -> Any:
        return osmium.FileProcessor(osmium.io.FileBuffer(data, "pbf"), kinds)

    def places(id_: str, tags: dict[str, str], shape: Shape) -> Iterator[RawPlace]:
        if is_former_place(tags):
            yield closure(id_, shape.pin)
        elif _is_place(tags):
            yield (place := osm_place(id_, tags, shape.pin, shape.outline))
            if with_buildings and id_.startswith("node"):
                points.add(place, tags)
        elif twin := points.building(id_, tags, shape):
            yield twin

    def is_wanted(tags: dict[str, str]) -> bool:
        is_twin = "building" in tags and tags.get("name") in points
        return is_twin or _is_place(tags) or is_former_place(tags)

    points, relations = Points(), []
    positions = osmium.index.create_map(f"sparse_file_array,{node_index}")
    every = objects(osmium.osm.NODE | osmium.osm.WAY | osmium.osm.RELATION)
    telling = osmium.filter.KeyFilter("name", "shop", *FORMER_KEYS)
    for x in every.with_locations(positions).with_filter(telling):
        # Most are roads and bus stops, whose tags are not worth copying.
        if "highway" in x.tags and not any(key in x.tags for key in _ON_ROADS):
            continue
        if not is_wanted(tags := dict(x.tags)):
            continue
        if x.is_relation():
            relations.append((x.id, tags, [(m.role, m.ref) for m in x.members if m.type == "w"]))
        elif x.is_way():
            is_ring = len(x.nodes) > 2 and x.is_closed()
            shape = way_shape(tags, _points(node.location for node in x.nodes), is_ring)
            yield from places(f"way/{x.id}", tags, shape)
        else:
            at = (x.location.lat, x.location.lon) if x.location.valid() else (None, None)
            yield from places(f"node/{x.id}", tags, Shape(at))

    # Relations come last in a file, so their ways take a second reading.
    ways: dict[int, Any] = {way: [] for _, _, members in relations for _, way in members}
    uploaded = [way for way in ways if way > 0]  # an editor numbers new objects below 0
    for x in (
        objects(osmium.osm.WAY).with_filter(osmium.filter.IdFilter(uploaded)) if uploaded else ()
    ):
        ways[x.id] = _points(_locations(positions, [node.ref for node in x.nodes if node.ref > 0]))
    for number, tags, members in relations:
        shape = relation_shape(tags, [Member(role, ways[way]) for role, way in members])
        yield from places(f"relation/{number}", tags, shape)


def _is_place(tags: dict[str, str]) -> bool:
    return "name" in tags and (any(key in tags for key in PLACE_KEYS) or is_sight(tags))


def _locations(positions: Any, nodes: list[int]) -> Iterator[Any]:
    for node in nodes:
        with suppress(KeyError):
            yield positions.get(node)


def _points(locations: Iterable[Any]) -> list[tuple[float, float]]:
    """Those that the extract holds: a way may run over its edge."""
    return [(x.lon, x.lat) for x in locations if x.valid()]
