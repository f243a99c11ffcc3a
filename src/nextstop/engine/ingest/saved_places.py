"""Finds the places that a user saved or rated in another app, and stores what they said of them."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nextstop.core.geo import Position, apart_m
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.limits import MAX_FEEDBACK
from nextstop.core.local_time import zone_at
from nextstop.core.places import outlines
from nextstop.core.places.folding import fold
from nextstop.core.places.identity import Description, NameIndex, match
from nextstop.core.places.kinds import kind_of
from nextstop.core.records.ingest import ImportReport, Skipped
from nextstop.core.records.places import Place
from nextstop.engine.guide.feedback import TOO_MANY, restore
from nextstop.engine.history.evidence import Counts
from nextstop.formats.batch import ExportedFeedback, SavedPlace
from nextstop.formats.gps.own_places import own_id
from nextstop.formats.places import derived_id
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.guide import feedback
from nextstop.store.guide.feedback import VERDICTS, StoredFeedback
from nextstop.store.places import copies, known_names, places
from nextstop.store.sql.database import Connection

NEAR_M = 25_000  # of where the user goes, for a place that is known only by its name
LARGE_PLACE_M = 3000  # two maps may pin one park this far apart
MOST_NAMED = 50  # in a report
NOWHERE_YET = "the saved place has only a name, and it is not yet known where the user goes"
NOT_FOUND = "the saved place has only a name, which no place has near where the user goes"
AMBIGUOUS = "the saved place has only a name, which several places have near where the user goes"
_ANYWHERE = ((0.0, 0.0),)
# Google adds these in English, where a map has "Ravintola Savoy", or just "Ateneum".
_TRADE = re.compile(r"\b(restaurant|cafe|(art )?(museum|gallery)( of( \w+)? art)?)\b")

Found = tuple[StoredPlace, Description]


def find(connection: Connection, user: str, saved: Sequence[SavedPlace]) -> list[Place | str]:
    """For each, its place or why there is none. Either all have a position, or none has."""
    user_key = users.key_of(connection, user) or 0
    if spots := [x.at for x in saved if x.at]:
        namesakes = _namesakes(connection, user_key, saved, spots, LARGE_PLACE_M)
        return [_at_position(x, x.at, namesakes[i]) for i, x in enumerate(saved) if x.at]
    visited = known_names.where_user_goes(connection, user_key)
    if not (spots := list({(round(lat, 2), round(lon, 2)) for lat, lon in visited})):
        return [NOWHERE_YET] * len(saved)
    namesakes = _namesakes(connection, user_key, saved, spots, NEAR_M)
    return [_by_name(x, namesakes[i]) for i, x in enumerate(saved)]


def store(
    connection: Connection, user_key: int, placed: Sequence[tuple[SavedPlace, Place]], source: str
) -> Counts:
    """What the user has said here, or has no room for, is left as it is."""
    before, began_s = feedback.of_user(connection, user_key), int(time.time())
    offered = [
        ExportedFeedback(x.user, place, "rating" if x.rating else "save", x.made_s, x.rating)
        for x, place in placed
    ]
    restore(connection, user_key, offered, source)
    todays, by_place = copies.todays(connection, user_key), defaultdict(list)
    for said in feedback.of_user(connection, user_key):
        by_place[todays.get(said.place_key, said.place_key)].append(said)
    known = {x.key for x in before}
    new = [(x, others) for others in by_place.values() for x in others if x.key not in known]
    gone = [x for x, others in new if any(_gives_way(x, other, began_s) for other in others)]
    feedback.remove(connection, user_key, gone)
    added, same = len(new) - len(gone), len(placed) - len(new) + len(gone)
    if feedback.count_opinions(connection, user_key) < MAX_FEEDBACK:
        return Counts(added, same)
    kept = (x for others in by_place.values() for x in others if x.key in known)
    again = min(same, sum(source in sources.listed(x.sources) for x in kept))
    return Counts(added, again, +Counter({TOO_MANY: same - again}))


def waiting_ids(connection: Connection, user_key: int) -> set[str]:
    """Of the user's places that the catalogue has yet to list."""
    return set(copies.anchor_ids(connection, user_key).values())


def report_on(
    report: ImportReport, left: Sequence[tuple[SavedPlace, str]], waiting: Sequence[SavedPlace]
) -> None:
    """Counts and names those that were left out, each with its reason, and those that wait."""
    for reason in dict.fromkeys(reason for _, reason in left):
        saved = [x for x, why in left if why == reason]
        report.reasons.append(Skipped(reason, len(saved), min(x.line or 0 for x in saved) or None))
    if unplaced := [x for x, _ in left]:
        report.notes.append(
            f"Saved places that could not be placed ({len(unplaced):,}): {_named(unplaced)}. "
            "Search for them, or import them again once the history and the catalogue are here."
        )
    if waiting:
        report.notes.append(
            f"Saved or rated places that the catalogue lacks ({len(waiting):,}) are kept until it "
            f"has them: {_named(waiting)}."
        )


def _named(saved: Sequence[SavedPlace]) -> str:
    names = list(dict.fromkeys(x.name[:60] for x in saved))
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(map(repr, names[:MOST_NAMED])) + more


def _gives_way(new: StoredFeedback, other: StoredFeedback, began_s: int) -> bool:
    """To an opposite opinion that the user gave here. So does a save that only seems the later,
    since its file gave it no date."""
    is_opposite = (new.acts_as == "dislike") != (other.acts_as == "dislike")
    if not (is_opposite and other.kind in (*VERDICTS, "rating")):
        return False
    return sources.DIRECT in sources.listed(other.sources) or new.made_s >= began_s > other.made_s


def _namesakes(
    connection: Connection,
    user_key: int,
    saved: Sequence[SavedPlace],
    spots: Sequence[Position],
    radius_m: float,
) -> dict[int, list[Found]]:
    """By each one's index, the places around the spots that it would be, if it lay there."""
    names = known_names.near(connection, user_key, spots, radius_m)
    found = _called(connection, [x.name for x in saved], names)
    trades = {i: y for i, x in enumerate(saved) if (y := _TRADE.search(fold(x.name)))}
    shorter = _called(connection, [_TRADE.sub("", x.string, 1) for x in trades.values()], names)
    for j, (i, trade) in enumerate(trades.items()):
        found[i] = found[i] or [
            (stored, told._replace(names=(*told.names, saved[i].name)))
            for stored, told in shorter[j]
            if kind_of(told.category) == kind_of(trade[0])
        ]
    return found


def _called(
    connection: Connection, wanted: Sequence[str], names: Mapping[int, tuple[str, ...]]
) -> dict[int, list[Found]]:
    if not wanted:
        return {}
    sought = [Description((), (x,), _ANYWHERE) for x in wanted]
    keys, index = list(names), NameIndex(sought)
    listed = NameIndex(Description((), x, _ANYWHERE) for x in names.values())
    # Each way round, since an index pairs a name with only a few of its namesakes.
    pairs = {(i, keys[j]) for j, i in listed.pairs(index)}
    pairs |= {(i, keys[j]) for i, j in index.pairs(listed)}
    described = {x[0].key: x for x in places.described(connection, {key for _, key in pairs})}
    found = defaultdict(list)
    for i, key in sorted(pairs):
        each = described.get(key)
        if each and match(sought[i]._replace(positions=each[1].positions), each[1]):
            found[i].append(each)
    return found


def _at_position(saved: SavedPlace, at: Position, namesakes: Sequence[Found]) -> Place:
    """A museum's shop may be nearer than the museum, so the very name comes first. With no such
    place it is the user's own, which `restore` matches by a looser name, now or later."""
    told = Description((), (saved.name,), (at,), address=saved.address, is_rough=True)
    here = [x for x in namesakes if match(told, x[1]) or _lies_in(x[0].place, at)]
    if best := _best_named(saved, here):
        return _as_offered(min(best, key=lambda x: apart_m(at, x[1].positions[0]))[0])
    its_id = own_id(saved.user, derived_id(saved.name, *at))
    return Place(its_id, *at, zone_at(*at), True, name=saved.name, address=saved.address)


def _by_name(saved: SavedPlace, namesakes: Sequence[Found]) -> Place | str:
    if not (best := _best_named(saved, [x for x in namesakes if not x[0].place.closed])):
        return NOT_FOUND
    (first, told), *others = best
    return _as_offered(first) if all(match(told, x) for _, x in others) else AMBIGUOUS


def _best_named(saved: SavedPlace, found: Sequence[Found]) -> Sequence[Found]:
    name = fold(saved.name)
    return [x for x in found if name in map(fold, x[1].names)] or found


def _lies_in(place: Place, at: Position) -> bool:
    return place.outline is not None and outlines.holds(place.outline, at)


def _as_offered(stored: StoredPlace) -> Place:
    """Under the id by which `identity` knows it."""
    return replace(stored.place, id=stored.file_id or stored.place.id)
