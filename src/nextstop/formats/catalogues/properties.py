"""The tags among the fields of a file's records, and the fields that nothing reads."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_TAG_LENGTH
from nextstop.core.places.tags import STANDARD, YES_OR_NO, within_limit
from nextstop.formats.collector import Collector
from nextstop.formats.places import RawPlace
from nextstop.formats.tag_reader import chosen_fields, missing_fields, note_unused

# Of a record's fields, those that the reader of its layout uses itself.
Used = Callable[[Sequence[str]], Collection[str]]
_MOST_REMEMBERED = 10_000


class Properties:
    """For one file. Records with the same fields share the work of telling what those are."""

    def __init__(self, collector: Collector, noun: str, nouns: str) -> None:
        self._collector, self._noun, self._nouns = collector, noun, nouns
        self._layouts: dict[tuple[Used, tuple[str, ...]], dict[str, str]] = {}
        self._is_used: dict[str, bool] = {}  # by field, in the order of first appearance

    def fields(self, names: Iterable[str], used: Used) -> dict[str, str]:
        """By its tag's key, each of these fields that gives one."""
        layout = used, tuple(names)
        if (fields := self._layouts.get(layout)) is None:
            if len(self._layouts) >= _MOST_REMEMBERED:
                self._layouts.clear()
            options, taken = self._collector.options, used(layout[1])
            free = [x for x in layout[1] if x not in taken]
            fields = self._layouts[layout] = chosen_fields(layout[1], free, options.tags)
            fields |= {x: y for x, y in options.columns.items() if x in STANDARD and y in layout[1]}
            read = {*taken, *fields.values()}
            for name in layout[1]:
                key = name[:MAX_TAG_LENGTH]
                if key in self._is_used or len(self._is_used) < _MOST_REMEMBERED:
                    self._is_used[key] = self._is_used.get(key) or name in read
        return fields

    def tagged(
        self, place: RawPlace, record: Mapping[str, object], used: Used, line: int | None
    ) -> RawPlace:
        if not (fields := self.fields(record, used)):
            return place
        own = self._collector.tags.of_record(record, fields, line)
        # OpenStreetMap's rules take any other word for a yes, even `FALSE`.
        tags = {x: y for x, y in (place.tags or {}).items() if not (x in fields and x in YES_OR_NO)}
        for key in own.keys() & tags.keys() & {"categories", "diet"}:
            own[key] = self._collector.tags.joined(key, tags[key], own[key])
        return place._replace(tags=within_limit(tags | own))

    def with_categories(
        self, place: RawPlace, record: Mapping[str, object], field: str, line: int | None
    ) -> RawPlace:
        listed = self._collector.tags.of_record(record, {"categories": field}, line)
        return place._replace(tags=(place.tags or {}) | listed)

    def finish(self) -> None:
        if not self._is_used:
            return
        collector = self._collector
        if problem := missing_fields(list(self._is_used), collector.options.tags, self._noun):
            raise InputError(problem, "tags")
        note_unused(collector, self._nouns, [x for x, y in self._is_used.items() if not y], True)
