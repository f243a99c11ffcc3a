"""From readers' batches to the store."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, product
from operator import itemgetter
from pathlib import PurePath
from typing import TypeVar

import numpy as np
import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_FRIENDS, MAX_TEXT_LENGTH
from nextstop.core.places.hours_syntax import is_readable
from nextstop.core.places.listings import OPENSTREETMAP_ID
from nextstop.core.progress import Progress
from nextstop.core.records.ingest import ImportReport
from nextstop.core.records.places import Place
from nextstop.core.text import UNSTORABLE
from nextstop.core.tracks import FIX
from nextstop.core.workers.parallel import Workers
from nextstop.engine.accounts.erasure_guard import ErasureGuard
from nextstop.engine.context import EngineContext
from nextstop.engine.guide import events, feedback, saved_plans
from nextstop.engine.history import evidence, mining
from nextstop.engine.history.evidence import Counts
from nextstop.engine.ingest import saved_places
from nextstop.engine.ingest.exported_edits import restore_edits
from nextstop.engine.ingest.ownership import own_places, update_fetched
from nextstop.engine.ingest.place_keys import PlaceKeys, as_frame
from nextstop.formats import Batch, ImportOptions, KnownPlaces, Skipped
from nextstop.formats.batch import (
    AddedFriend,
    Exported,
    ExportedEvent,
    ExportedFeedback,
    ExportedPlan,
    ListedPlace,
    SavedPlace,
)
from nextstop.formats.values import each
from nextstop.operations.caller import Caller
from nextstop.store.accounts import users
from nextstop.store.friends import friendships
from nextstop.store.history import delayed_visits, pending, recorded
from nextstop.store.ingest import imports
from nextstop.store.places import catalogue, copies, duplicates, places
from nextstop.store.sql.database import Connection

T = TypeVar("T")
# Other writers get their turn between transactions, and an interrupted import keeps whole ones.
ROWS_PER_TRANSACTION = 25_000
ROWS_WHEN_GIVING_WAY = 500
UNKNOWN_PLACE = "the place is unknown and the row has no coordinates"
ERASED_USER = "the user was erased while the import ran"
GONE_PLACE = "the place was deleted while the import ran"
ENDED_FRIENDSHIP = "a user has ended that friendship"
MANY_FRIENDS = f"a user has {MAX_FRIENDS:,} friends already, former ones included"
PAIRS_PER_TRANSACTION = 5000


class Importer:
    """Stores one file.

    Unless the operator asks, it is that user's own upload, and can change nothing that others see.
    Only if it `is_fetched` for them may that be a catalogue, whose places become their own.
    """

    def __init__(
        self,
        context: EngineContext,
        caller: Caller,
        guard: ErasureGuard,
        options: ImportOptions,
        name: str,
        import_id: str | None,
        progress: Progress,
        is_fetched: bool = False,
    ) -> None:
        self._context, self._database, self._progress = context, context.database, progress
        self._guard, self._options, self._user = guard, options, options.user
        self._by_operator, self._is_fetched = caller.is_operator, is_fetched
        self._report = ImportReport(name, import_id or secrets.token_hex(8))
        self._counts, self._key, self._is_shared = Counts(), 0, False
        self._rows = ROWS_WHEN_GIVING_WAY if self._database.gives_way else ROWS_PER_TRANSACTION
        self._place_keys, self._visits_seen = PlaceKeys(), 0
        self._own_places: dict[str, Place] = {}  # of this file, until a visit needs them
        self.before_change: dict[int, set[delayed_visits.Row]] = {}  # to follow once all is mined
        self._owners: dict[str, int] = {}  # of stored places that rows name with no position
        self.saved: list[SavedPlace] = []  # for `store_saved`, once the history has been mined

    def run(self, read: Callable[[KnownPlaces], Iterable[Batch]]) -> ImportReport:
        report = self._report
        for batch in read(self._known_places):
            self._store_places(batch)
            self._store_visits(batch)
            self._store_events(batch)
            self._store_fixes(batch)
            self._store_edits(batch)
            self._store_legs(batch)
            self._store_friend_pairs(batch)
            self.saved += batch.saved
            report.reasons += batch.skipped
            report.notes += batch.notes
            report.unread_files |= batch.unread_files
        self._report_counts()
        return report

    def store_saved(self, by_name: bool) -> None:
        """Those with a position, or else those with only a name. It adds to the report."""
        saved = [x for x in self.saved if (x.at is None) == by_name]
        for user in dict.fromkeys(x.user for x in saved):
            # Of two reviews of one place, the later counts.
            own = sorted((x for x in saved if x.user == user), key=lambda x: -x.made_s)
            self._progress("Finding saved places", 0, None)
            with self._database.read() as connection:
                found = list(zip(own, saved_places.find(connection, user, own), strict=True))
            placed = [(x, place) for x, place in found if isinstance(place, Place)]
            left = [(x, reason) for x, reason in found if isinstance(reason, str)]
            saved_places.report_on(self._report, left, self._store_placed(user, placed))
        self._report_counts()

    def _report_counts(self) -> None:
        report, counts = self._report, self._counts
        report.added, report.duplicate = counts.added, counts.duplicate
        report.reasons += [Skipped(x, rows, None) for x, rows in counts.skipped.items()]
        counts.skipped.clear()
        report.skipped = sum(reason.rows for reason in report.reasons)

    def _store_placed(self, user: str, placed: list[tuple[SavedPlace, Place]]) -> list[SavedPlace]:
        """Gives those that wait for a catalogue."""
        waiting: list[SavedPlace] = []
        for start in range(0, len(placed), self._rows):
            part = placed[start : start + self._rows]
            with self._write() as connection:
                if self._guard.erased(connection, [user]):
                    self._skip_erased(len(part))
                    continue
                key = self._user_keys(connection, [user])[user]
                self._counts.include(saved_places.store(connection, key, part, str(self._key)))
                ids = saved_places.waiting_ids(connection, key)
            waiting += [x for x, place in part if place.id in ids]
        return waiting

    @contextmanager
    def _write(self, is_bulk: bool = False) -> Iterator[Connection]:
        with self._database.write(is_bulk) as connection:
            if self._user is not None and self._guard.erased(connection, [self._user]):
                raise InputError(f"{self._report.file}: its user was erased while it was imported.")
            if not self._key:
                name = UNSTORABLE.sub("?", PurePath(self._report.file).name)
                made = self._report.id, name[:MAX_TEXT_LENGTH], int(time.time())
                self._key = imports.add(connection, *made)
            self._note_state(connection)
            yield connection
            self._note_state(connection)

    def _note_state(self, connection: Connection) -> None:
        state = self._is_shared, self._counts.added, self._counts.duplicate
        if not imports.set_state(connection, self._key, *state):
            raise InputError(f"{self._report.file}: the import was undone while it ran.")

    def _user_keys(self, connection: Connection, ids: list[str]) -> dict[str, int]:
        keys = self._guard.ensure(connection, ids)
        imports.link(connection, self._key, keys.values())
        if self._by_operator:
            unseen = [key for key in keys.values() if key not in self.before_change]
            self.before_change |= delayed_visits.before_change(connection, unseen)
        else:
            for key in keys.values():
                delayed_visits.begin(connection, key)
        return keys

    def _skip_erased(self, rows: int) -> None:
        self._counts.include(Counts(skipped=Counter({ERASED_USER: rows})))

    def _known_places(self, ids: list[str]) -> list[Place]:
        with self._database.read() as connection:
            if self._user is not None:
                found = places.usable(connection, ids, self._user, self._by_operator)
            else:
                found = places.find(connection, ids)
                self._owners |= {x: p.user_key for x, p in found.items() if p.user_key}
        return [replace(stored.place, id=place_id) for place_id, stored in found.items()]

    def _store_places(self, batch: Batch) -> None:
        if (
            batch.is_catalogue
            and not (self._by_operator or self._is_fetched)
            and batch.places.height
        ):
            raise InputError(
                "This is a catalogue of places, which only the server's operator can add."
            )
        is_shared = pl.lit(batch.is_shared or (batch.is_catalogue and self._user is None))
        if batch.is_catalogue:  # a map is nobody's own, whoever the operator imports it with
            is_shared |= pl.col("id").str.contains(OPENSTREETMAP_ID) & self._by_operator
        else:
            is_shared &= ~pl.col("id").is_in(list(self._owners))
        shared, own = (
            replace(batch, places=batch.places.filter(x)) for x in (is_shared, ~is_shared)
        )
        self._is_shared |= batch.is_shared or shared.places.height > 0
        if not batch.is_catalogue:
            self._own_places |= {place.id: place for place in own.place_records()}
        self._store_shared_places(shared)
        for start in range(0, own.places.height if batch.is_catalogue else 0, self._rows):
            offered = own.place_records(start, self._rows)
            with self._write() as connection:
                ((user, key),) = self._user_keys(connection, [self._user or ""]).items()
                added = self._list_as_own(user, connection, key, offered)
                self._counts.include(Counts(added, len(offered) - added))
            self._report.places_added += added
            self._progress("Storing places", start + len(offered), own.places.height)
        hours = batch.places["opening_hours"].drop_nulls()
        if unreadable := (~each(is_readable, hours, pl.Boolean)).sum():
            self._report.notes.append(
                f"Opening hours that are not in OpenStreetMap's syntax ({unreadable:,}) are kept "
                "as text, and count as unknown."
            )

    def _store_shared_places(self, batch: Batch) -> None:
        if not batch.places.height:
            return
        report, merged = self._report, 0
        offered_places, same_as = self._with_duplicates(batch)
        for start in range(0, batch.places.height, self._rows):
            part = offered_places.slice(start, self._rows)
            columns = part.to_dict(as_series=False)
            with self._write(is_bulk=True) as connection:
                origin, source = batch.origin, str(self._key)
                added, left = catalogue.put_plain(connection, columns, origin, source, same_as)
                offered = replace(batch, places=part[left]).listings() if left else []
                outcome = catalogue.put(connection, offered, source, same_as)
                added += outcome.added
                if self._options.public_places:
                    catalogue.vouch_for(connection, columns["id"], source)
                if batch.is_catalogue:
                    self._counts.include(Counts(added, part.height - added - outcome.ignored))
            report.places_added += added
            report.places_updated += outcome.updated
            merged += outcome.merged
            self._progress("Storing places", start + part.height, batch.places.height)
        if merged:
            report.places_merged += merged
            report.notes.append(
                f"Places that were listed under another id too ({merged:,}) keep it, and answer to "
                "both; the keep_duplicates option (--keep-duplicates) changes that."
            )

    def _with_duplicates(self, batch: Batch) -> tuple[pl.DataFrame, dict[str, str]]:
        """The places in the order of storing, and for each that is another place, that one's id."""
        self._progress("Looking for places that are stored already", 0, None)
        is_named = pl.col("name").is_not_null() | pl.col("names").is_not_null()
        named = batch.places.filter(is_named).select(duplicates.COLUMNS).to_dict(as_series=False)
        with self._database.read() as connection:
            if self._options.keep_duplicates:
                is_secret = pl.col("id").is_in(
                    list(duplicates.of_private_places(connection, named))
                )
                return batch.places.with_columns(private=pl.col("private") | is_secret), {}
            same_as = duplicates.same_places(connection, named, batch.origin)
        return batch.places.sort(pl.col("id").is_in(list(same_as)), maintain_order=True), same_as

    def _list_as_own(
        self, user: str, connection: Connection, key: int, offered: list[Place]
    ) -> int:
        if self._is_fetched:
            update_fetched(connection, user, offered)
        found, added = own_places(connection, user, offered, self._by_operator)
        places.update_listed(connection, [(found[place.id], place) for place in offered])
        owned = [x for x in found.values() if x.user_key]
        places.add_source(connection, [x.key for x in owned], str(self._key))
        if not self._options.keep_duplicates:
            copies.add(connection, owned)
            copies.link(connection, [x.key for x in owned])
            copies.link_near(connection, [x.lat for x in offered], [x.lon for x in offered], key)
        users.derive(connection, [key])
        users.mark_removals(connection, key)
        pending.add_regrouping(connection, [key])
        note = f"Only {user!r} can see these places. Import them with no user to share them."
        self._report.notes += [] if note in self._report.notes else [note]
        return added

    def _store_visits(self, batch: Batch) -> None:
        if not (count := batch.visits.height):
            return
        # A commit rewrites every page of an index that it touched. So rows go in user by user, and
        # a large file takes larger transactions, or each row would cost more as the store grows.
        users_first = (
            batch.visits.select("user").with_row_index().select(pl.min("index").over("user"))
        )
        order = pl.Series(np.argsort(users_first["index"].to_numpy(), kind="stable"))
        done = 0
        while done < count:
            size = min(max(self._visits_seen // 4, self._rows), 10 * self._rows)
            part = batch.visits[order.slice(done, self._rows if self._database.gives_way else size)]
            done, self._visits_seen = done + part.height, self._visits_seen + part.height
            with self._write(is_bulk=True) as connection:
                ids = part["user"].unique(maintain_order=True).to_list()
                if erased := self._guard.erased(connection, ids):
                    ids = [user for user in ids if user not in erased]
                    kept = part.filter(pl.col("user").is_in(ids))
                    self._skip_erased(part.height - kept.height)
                    part = kept
                    if not ids:
                        continue
                keys = self._user_keys(connection, ids)
                for own in [part] if batch.is_shared else part.partition_by("user"):
                    self._store_rows(connection, own, keys, batch.is_shared)
            self._progress("Storing visits", done, count)

    def _store_rows(
        self, connection: Connection, part: pl.DataFrame, user_keys: dict[str, int], is_shared: bool
    ) -> None:
        rows = part.with_columns(user_key=pl.col("user").replace_strict(user_keys))
        if self._owners:  # someone else's place is as good as unknown
            owner = pl.col("place").replace_strict(self._owners, default=pl.col("user_key"))
            rows = rows.filter(owner == pl.col("user_key"))
            self._counts.include(
                Counts(skipped=Counter({UNKNOWN_PLACE: part.height - rows.height}))
            )
        if is_shared and not self._owners:
            known = self._place_keys.of(connection, rows["place"].unique())
            log = self._with_place_keys(rows, known)
            self._counts.include(evidence.store_log(connection, log, str(self._key)))
            return
        ids = rows["place"].unique(maintain_order=True).to_list()
        if is_shared:
            keys, is_own = places.keys(connection, ids), not self._owners.keys().isdisjoint(ids)
        else:
            offered = [self._own_places[place_id] for place_id in ids]
            found, added = own_places(connection, part["user"][0], offered, self._by_operator)
            keys = {place_id: stored.key for place_id, stored in found.items()}
            is_own = any(stored.user_key for stored in found.values())
            self._report.places_added += added
        keyed = self._with_place_keys(rows, as_frame(keys)).rows()
        if its_ids := _check_in_ids(rows.filter(pl.col("place").is_in(list(keys)))):
            users.derive(connection, [keyed[0][0]])
            keyed = recorded.identified(connection, keyed[0][0], keyed, its_ids)
        counts = evidence.store_visits(connection, keyed, str(self._key), is_own)
        recorded.set_ids(connection, keyed if its_ids else [], its_ids)
        self._counts.include(counts)
        # The places of skipped rows would tell where the user had been.
        if (counts.skipped or its_ids) and not is_shared:
            user_key = user_keys[part["user"][0]]
            self._report.places_added -= places.remove_unused(connection, user_key, keys.values())

    def _with_place_keys(self, rows: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
        """In the columns of `NewVisit`."""
        keyed = rows.join(keys, on="place", maintain_order="left")
        self._counts.include(Counts(skipped=Counter({GONE_PLACE: rows.height - keyed.height})))
        return keyed.select("user_key", "place_key", *recorded.FIELDS)

    def _store_events(self, batch: Batch) -> None:
        size, checked = self._rows, events.with_origins(self._context, batch.events)
        if lost := sum(bool(x.cited) for x in batch.events) - sum(bool(x.cited) for x in checked):
            self._report.notes.append(
                f"Events whose request_id is not that of a list that their user was given "
                f"({lost:,}) are kept, and count in no click rate."
            )
        for start in range(0, len(checked), size):
            part = checked[start : start + size]
            with self._write() as connection:
                erased = self._guard.erased(connection, list({x.user for x in part}))
                kept, source = [x for x in part if x.user not in erased], str(self._key)
                self._skip_erased(len(part) - len(kept))
                keys = self._user_keys(connection, list(dict.fromkeys(x.user for x in kept)))
                found = list(zip(kept, events.place_keys(connection, kept), strict=True))
                placed = [events.Placed(keys[x.user], key, x) for x, key in found if key]
                self._counts.include(events.store(connection, placed, source))
                own = [
                    ExportedEvent(x.user, self._own_places[x.place_id], x)
                    for x, key in found
                    if not key and not batch.is_shared and x.place_id in self._own_places
                ]
                if own:  # of one user, whose file describes places that the store lacks
                    self._counts.include(events.restore(connection, keys[own[0].user], own, source))
                if unknown := len(kept) - len(placed) - len(own):
                    self._counts.skipped[events.UNKNOWN_PLACE] += unknown
            self._progress("Storing events", start + len(part), len(batch.events))

    def _store_fixes(self, batch: Batch) -> None:
        for (user, device), rows in batch.fixes.group_by("user", "device", maintain_order=True):
            for part in rows.iter_slices(2 * self._rows):
                track = np.zeros(part.height, FIX)
                for name in FIX.names or ():
                    track[name] = part[name].to_numpy()
                with self._write() as connection:
                    if self._guard.erased(connection, [str(user)]):
                        self._skip_erased(part.height)
                        continue
                    (key,) = self._user_keys(connection, [str(user)]).values()
                    counts = evidence.store_fixes(
                        connection, key, str(device), track, str(self._key)
                    )
                    self._counts.include(counts)
                self._report.fixes_added += counts.added

    def _store_legs(self, batch: Batch) -> None:
        for user, pairs in groupby(sorted(batch.legs, key=itemgetter(0)), itemgetter(0)):
            own = [leg for _, leg in pairs]
            for start in range(0, len(own), self._rows):
                with self._write() as connection:
                    if not self._guard.erased(connection, [user]):
                        key, part = (
                            self._user_keys(connection, [user])[user],
                            own[start : start + self._rows],
                        )
                        evidence.store_legs(connection, key, part, str(self._key))

    def _store_edits(self, batch: Batch) -> None:
        for user in dict.fromkeys(edit.user for edit in batch.edits):
            own = [edit for edit in batch.edits if edit.user == user]
            listed = [x.place for x in own if isinstance(x, ListedPlace)]
            self._in_steps(user, listed, partial(self._list_as_own, user))
            with self._write() as connection:
                if self._guard.erased(connection, [user]):
                    continue
                key = self._user_keys(connection, [user])[user]
                restore_edits(connection, user, own, str(self._key), self._by_operator)
                self._restore_friends(connection, user, own)
                if said := [x for x in own if isinstance(x, ExportedFeedback)]:
                    feedback.restore(connection, key, said, str(self._key))
                if outings := [x for x in own if isinstance(x, ExportedPlan)]:
                    refused = saved_plans.restore(connection, user, key, outings, str(self._key))
                    self._counts.include(Counts(skipped=+Counter({saved_plans.NO_ROOM: refused})))
                    self._report.notes.append(f"Saved plans: {len(outings) - refused:,}.")
            done = [x for x in own if isinstance(x, ExportedEvent)]
            self._in_steps(user, done, partial(events.restore, source=str(self._key)))

    def _in_steps(
        self, user: str, items: list[T], store: Callable[[Connection, int, list[T]], object]
    ) -> None:
        """A transaction for each part, so that a large export holds up no other writer."""
        for start in range(0, len(items), self._rows):
            with self._write() as connection:
                if not self._guard.erased(connection, [user]):
                    key = self._user_keys(connection, [user])[user]
                    store(connection, key, items[start : start + self._rows])

    def _restore_friends(self, connection: Connection, user: str, own: list[Exported]) -> None:
        """Only the user's own side. The other's must come from them."""
        if not (said := [x for x in own if isinstance(x, AddedFriend)]):
            return
        key, source = self._user_keys(connection, [user])[user], str(self._key)
        for friend in {x.friend for x in said if x.is_ended}:
            friendships.end_as_exported(connection, (key, friend), source)
        sides = [(key, x.friend) for x in said if not x.is_ended]
        if added := friendships.add(connection, sides, source):
            self._report.notes.append(
                f"Friends added again: {len(added):,}. Each counts once they have added {user!r}."
            )

    def _store_friend_pairs(self, batch: Batch) -> None:
        size = min(self._rows, PAIRS_PER_TRANSACTION)
        for start in range(0, len(batch.friend_pairs), size):
            part, self._is_shared = batch.friend_pairs[start : start + size], True
            with self._write() as connection:
                erased = self._guard.erased(connection, list(set(chain(*part))))
                pairs = [pair for pair in part if erased.isdisjoint(pair)]
                self._skip_erased(len(part) - len(pairs))
                keys = self._user_keys(connection, list(dict.fromkeys(chain(*pairs))))
                both = [frozenset([(keys[a], b), (keys[b], a)]) for a, b in pairs]
                ended = friendships.ended(connection, list(chain(*both)))
                live = [sides for sides in both if ended.isdisjoint(sides)]
                both = friendships.within_limit(connection, live)
                new = friendships.add(connection, list(chain(*both)), str(self._key))
                added = sum(not new.isdisjoint(sides) for sides in set(both))
                skipped = Counter(
                    {ENDED_FRIENDSHIP: len(pairs) - len(live), MANY_FRIENDS: len(live) - len(both)}
                )
                self._counts.include(Counts(added, len(both) - added, +skipped))
            self._progress("Storing friendships", start + len(part), len(batch.friend_pairs))


def import_all(
    context: EngineContext,
    caller: Caller,
    readers: Sequence[tuple[str, Callable[[KnownPlaces], Iterable[Batch]]]],
    options: ImportOptions,
    workers: Workers,
    progress: Progress,
    import_id: str | None = None,
) -> list[ImportReport]:
    """Store each file, given by its name and its reader, and then mine them."""
    guard, reports = ErasureGuard(context.database, options.user), []
    importers: list[Importer] = []
    try:
        for name, read in readers:
            importer = Importer(context, caller, guard, options, name, import_id, progress)
            reports.append(importer.run(read))
            importers.append(importer)
    except InputError:
        mining.mine_due(context, None, progress)  # what came before the fault is kept
        _store_saved(context, importers, progress)
        raise
    mining.mine_due(context, None, progress, workers)
    _store_saved(context, importers, progress)
    delayed: dict[int, set[delayed_visits.Row]] = {}
    for importer in importers:
        delayed = importer.before_change | delayed
    mining.count_at_once(context, delayed)
    if caller.is_operator:  # an upload leaves it to its server
        context.snapshot_file.renew("importing", progress)
    return reports


def _store_saved(context: EngineContext, importers: list[Importer], progress: Progress) -> None:
    """Last, since all the files tell where the user goes, and so where to look for a bare name."""
    if any(importer.saved for importer in importers):
        for by_name, importer in product((False, True), importers):
            importer.store_saved(by_name)
        mining.mine_due(context, None, progress)


def _check_in_ids(rows: pl.DataFrame) -> list[str | None]:
    """None at all unless the file gives some."""
    ids = rows.get_column("check_in_id", default=pl.Series([]))
    return ids.to_list() if ids.count() else []
