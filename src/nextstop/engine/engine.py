"""The engine: one data folder, and everything that can be asked of it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.limits import (
    MAX_FORECAST_DAYS,
    MAX_KEEP_DAYS,
    MAX_RECOMMENDATIONS,
)
from nextstop.core.local_time import DAY_S
from nextstop.core.places.kind_rules import check_own_rules
from nextstop.core.progress import Progress, silent
from nextstop.core.records.friends import Friend, Invitation, SharedRoutine
from nextstop.core.records.guide import Feedback, FeedbackKind, PlannedStop, Recommendation
from nextstop.core.records.habits import Area, Arrival, ForecastScore, Routine
from nextstop.core.records.history import (
    CheckIn,
    Edit,
    Scope,
    Source,
    Stay,
    TimeSpent,
    Visit,
    VisitCorrection,
)
from nextstop.core.records.ingest import Import, ImportReport, UndoneImport
from nextstop.core.records.places import Place, PlaceChange, PlaceCorrection
from nextstop.core.workers import parallel
from nextstop.core.workers.parallel import Workers
from nextstop.core.world import World
from nextstop.engine import warm_up
from nextstop.engine.accounts import export
from nextstop.engine.accounts.access import Access
from nextstop.engine.accounts.erasure import Erasures
from nextstop.engine.accounts.erasure_guard import ErasureGuard
from nextstop.engine.accounts.notifications import Notifications
from nextstop.engine.context import EngineContext
from nextstop.engine.friends.friendships import Friendships
from nextstop.engine.friends.routines import shared_routines
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide import discover, questions, recommend
from nextstop.engine.guide.fallback import or_counting
from nextstop.engine.guide.feedback import Opinions
from nextstop.engine.guide.recommend import Answer, RecommendRequest
from nextstop.engine.habits.queries import Habits
from nextstop.engine.history import expiry, mining
from nextstop.engine.history.days import Days
from nextstop.engine.history.editing import Editing
from nextstop.engine.history.visits import History
from nextstop.engine.ingest.importer import Importer
from nextstop.engine.ingest.imports import Imports
from nextstop.engine.ingest.place_fetches import PlaceFetches
from nextstop.engine.ingest.upload_jobs import Jobs
from nextstop.engine.models import training
from nextstop.engine.monitoring.report import Monitoring
from nextstop.engine.places.curation import Curation
from nextstop.engine.places.queries import Places
from nextstop.engine.sharing import Sharing
from nextstop.engine.storage import backup_and_restore, data_folder
from nextstop.formats import (
    Batch,
    ImportOptions,
    KnownPlaces,
    catalogues_first,
    read_file,
    read_frame,
)
from nextstop.models.base import Model
from nextstop.models.query import Board
from nextstop.models.registry import BUILT_IN, DEFAULT_MODEL
from nextstop.models.serving.filters import Only
from nextstop.store.counts import counts

PathLike = str | os.PathLike[str]


def open(home: PathLike | None = None, *, database_url: str | None = None) -> "Engine":
    """Open a data folder, making it if it is missing.

    Args:
        home: The folder. The default is `NEXTSTOP_HOME`, or else the platform's data directory.
        database_url: A `postgresql://` URL. By default the data is in a SQLite file in `home`.

    Returns:
        The engine. Close it, or use it in a `with` block.

    Raises:
        StoreError: The database is out of reach, damaged, from a newer version, or not the one
            that goes with this folder.

    Example:
        >>> with nextstop.open("my-data") as empty:
        ...     empty.status()["visits"]
        0
    """
    check_own_rules()
    return Engine(data_folder.locate(home), database_url)


class Engine:
    """One data folder, and everything that can be asked of it. Get one from `nextstop.open`.

    An engine is safe to share between threads, and several processes may open the same folder.
    Any method can raise `InputError` for an argument that cannot be used, and `StoreError` if the
    database fails. An id is a string of 1 to 200 characters, and a time lies from 1980 to 2099.
    A user's time with no zone is read by the clocks of where they were seen nearest to it.

    The attributes `habits`, `access`, `days`, `editing`, `erasures`, `friendships`, `history`,
    `import_log`, `curation`, `jobs`, `monitoring`, `notifications`, `opinions`, `place_fetches`,
    `places` and `sharing` serve the server, and are not public.

    Attributes:
        home: The data folder, as an absolute path.
        database_url: The URL that `open` was given, or None for SQLite.
    """

    def __init__(self, home: Path, database_url: str | None = None) -> None:
        self.home, self.database_url = home, database_url
        self._context = EngineContext(home, database_url)
        self._database = self._context.database
        self.habits = Habits(self._context)
        self.access = Access(self._database)
        self.days = Days(self._context)
        self.editing = Editing(self._context, self.habits)
        self.history = History(self._context)
        self.import_log = Imports(self._context)
        self.place_fetches = PlaceFetches(self._context)
        self.jobs = Jobs(self._database, home / "uploads")
        self.sharing = Sharing(self._context)
        self.monitoring = Monitoring(self._context, self.access)
        self.notifications = Notifications(self._database)
        self.opinions = Opinions(self._context)
        self.places = Places(self._context)
        self.curation = Curation(self._context)
        self.friendships = Friendships(self._database)
        self._friend_views = FriendViews(self._context)
        self.erasures = Erasures(self._context, self._drop_copies)
        self.erasures.resume()
        if self._context.was_upgraded:
            with suppress(Exception):  # whoever it failed for stays due, and meets the fault then
                self.mine()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections to the database. Leaving a `with` block does this too.

        Example:
            >>> other = nextstop.open("my-data")
            >>> other.close()
        """
        self.erasures.close()
        self._context.close()

    def import_file(self, path: PathLike, **options: Any) -> ImportReport:
        """Import check-ins, places, GPS or friendships, in a format that the contents show.

        Importing the same rows again adds nothing. New fixes are mined at once. The places in one
        person's data are theirs alone: only a catalogue with no `user`, a map from OpenStreetMap
        or a log of many users makes public places.

        Args:
            path: A file, a folder or an archive.
            **options: Any field of `ImportOptions`, or another argument of `import_files`.

        Returns:
            What became of the rows.

        Raises:
            InputError: The file cannot be used. Rows stored before the fault are kept.

        Example:
            >>> engine.import_file("checkins.csv").added  # the engine has them already
            0
            >>> engine.import_file("gps.csv", user="cat").fixes_added
            12084
        """
        return self.import_files([path], **options)[0]

    def import_files(
        self,
        paths: Sequence[PathLike],
        *,
        confined: bool = False,
        import_id: str | None = None,
        workers: Workers = None,
        progress: Progress = silent,
        **options: Any,
    ) -> list[ImportReport]:
        """Import several files, with catalogues of places first so that visits can refer to them.

        Args:
            paths: Files, folders or archives.
            confined: Treat the files as an upload by the `user` option, which is then required.
                They can change nothing that others see.
            import_id: For a single path, a new id for the import to have. The default is random.
            workers: Who shares the mining, as for `mine`.
            progress: Told how the work is going. See `Progress`.
            **options: How to read the files: any field of `ImportOptions`.

        Returns:
            A report for each path, in the order in which they were imported.

        Raises:
            InputError: A file cannot be used. Rows stored before the fault are kept.

        Example:
            >>> reports = engine.import_files(["gps.csv", "gps.csv"], user="cat")
            >>> [report.added for report in reports]
            [12084, 0]
        """
        chosen = self._import_options(options)
        readers = [
            (str(path), partial(read_file, path, chosen, progress=progress))
            for path in catalogues_first([Path(path) for path in paths], chosen)
        ]
        if import_id is not None:
            checks.identifier("import_id", import_id)
            if len(readers) != 1 or any(each.id == import_id for each in self.imports()):
                raise InputError("import_id must be new, and needs a single path.", "import_id")
        return self._import(readers, chosen, confined, workers, progress, import_id)

    def import_frame(
        self,
        frame: Any,
        *,
        confined: bool = False,
        workers: Workers = None,
        progress: Progress = silent,
        **options: Any,
    ) -> ImportReport:
        """Import a data frame, with the columns, options and checks of `import_file`.

        Args:
            frame: A Polars or pandas frame of check-ins, places or GPS fixes.
            confined: As for `import_files`.
            workers: Who shares the mining, as for `mine`.
            progress: Told how the work is going. See `Progress`.
            **options: How to read the frame: any field of `ImportOptions`.

        Returns:
            What became of the rows. A "line" is a row's number, counted from 1.

        Example:
            >>> import polars as pl
            >>> frame = pl.read_csv("checkins.csv").head(5).drop("user")
            >>> engine.import_frame(frame, user="cat").added
            5
        """
        chosen = self._import_options(options)
        readers = [("data frame", partial(read_frame, frame, chosen))]
        return self._import(readers, chosen, confined, workers, progress)[0]

    @staticmethod
    def _import_options(options: Mapping[str, Any]) -> ImportOptions:
        if options.get("user") is not None:
            checks.identifier("user", options["user"])
        return ImportOptions.of(options)

    def _import(
        self,
        readers: Sequence[tuple[str, Callable[[KnownPlaces], Iterator[Batch]]]],
        options: ImportOptions,
        confined: bool,
        workers: Workers,
        progress: Progress,
        import_id: str | None = None,
    ) -> list[ImportReport]:
        workers = parallel.checked(workers)
        user = checks.identifier("user", options.user) if confined else options.user
        guard = ErasureGuard(self._database, user)
        importer, reports = (
            partial(
                Importer,
                self._context,
                guard,
                keep_duplicates=options.keep_duplicates,
                public_places=options.public_places,
            ),
            [],
        )
        delayed: dict[int, set[tuple[int, ...]]] = {}
        try:
            for name, read in readers:
                reports.append(
                    (each := importer(name, import_id, user, not confined, progress)).run(read)
                )
                delayed = each.before_change | delayed
        except InputError:
            self.mine(progress)  # what came before the fault is kept
            raise
        self.mine(progress, workers=workers)
        mining.count_at_once(self._context, delayed)
        if not confined:  # an upload leaves it to its server
            self._context.snapshot_file.renew("importing", progress)
        return reports

    def imports(self, user: str | None = None) -> list[Import]:
        """List the imports that can be undone.

        Args:
            user: Give only those that brought this user's data.

        Returns:
            The imports, oldest first.

        Example:
            >>> latest = engine.imports("ben")[-1]
            >>> latest.name, latest.added
            ('gps.csv', 12084)
        """
        return self.import_log.listed(None if user is None else checks.identifier("user", user))

    def undo_import(self, import_id: str) -> UndoneImport:
        """Remove all that an import brought, unless another source did too.

        A place stays while anyone's check-in or edit names it. What people have said of a place
        that goes is kept for when it returns.

        Args:
            import_id: The `id` of an `Import` or an `ImportReport`.

        Returns:
            How much was removed.

        Raises:
            NotFoundError: There is no such import, or it has been undone.

        Example:
            >>> wrong = engine.import_file("gps.csv", user="cat")
            >>> engine.undo_import(wrong.id).fixes
            12084
            >>> engine.visits("cat")
            []
        """
        return self.import_log.undo(checks.identifier("import_id", import_id))

    def mine(
        self, progress: Progress = silent, *, workers: Workers = None, rebuild: bool = False
    ) -> int:
        """Turn new fixes into stays, and bring timelines up to date.

        Imports do this by themselves, and so does asking for a user's visits, stays or routines.

        Args:
            progress: Told how the work is going. See `Progress`.
            workers: A number of local processes to share the work, or a Dask scheduler's address
                such as `tcp://scheduler:8786`. By default the work is done in this process.
            rebuild: Mine every fix and derive every timeline again. After an upgrade, this lets
                old fixes gain from a better method.

        Returns:
            How many users were mined.

        Raises:
            WorkerError: The workers could not finish.

        Example:
            >>> engine.mine()  # the import has left nothing to do
            0
        """
        workers = parallel.checked(workers)
        if rebuild:
            mining.mark_all_changed(self._context)
        return mining.mine_due(self._context, None, progress, workers)

    def expire_fixes(self, keep_days: int) -> int:
        """Delete everyone's old GPS fixes. Their stays, visits, areas and routines remain.

        Automatic backups of that age are deleted too, since they hold fixes.

        Args:
            keep_days: How many days of fixes to keep, back from the clock. From 1 to 36,500.

        Returns:
            How many fixes were deleted.

        Example:
            >>> engine.expire_fixes(keep_days=30)
            12084
            >>> len(engine.stays("ben"))
            73
        """
        age_s = checks.count("keep_days", keep_days, MAX_KEEP_DAYS) * DAY_S
        return expiry.expire_fixes(self._context, int(time.time()) - age_s)

    def add_place(
        self,
        place_id: str,
        lat: float,
        lon: float,
        name: str | None = None,
        category: str | None = None,
        private: bool = False,
        opening_hours: str | None = None,
        closed: bool = False,
        **details: Any,
    ) -> dict[str, str] | None:
        """Add a place, or update the one with this id. A detail that is not given is kept.

        Args:
            place_id: An id of your choice.
            lat: Latitude, in degrees.
            lon: Longitude, in degrees. The position (0, 0) is refused.
            name: What the place is called, in at most 500 characters.
            category: What it is, in your own words. A residential one makes the place private.
            private: Show it only to those who have been there. `correct_place` can take that back.
            opening_hours: Its hours in OpenStreetMap's syntax, such as `Mo-Fr 09:00-17:00`.
            closed: Whether it has closed for good. False opens a closed place again.
            **details: Its `address` and `website`, and its `names` by language.

        Returns:
            None, or else each field that was given and has no effect, with the reason.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, name="Corner Cafe", category="Café")
            >>> engine.recommend("ann", near=(48.85, 2.35), radius_km=1)[0].name
            'Corner Cafe'
        """
        details |= {"name": name, "category": category, "opening_hours": opening_hours}
        given = {field: value for field, value in details.items() if value is not None}
        given |= {"id": place_id, "lat": lat, "lon": lon, "private": bool(private) or None}
        return self.curation.put([given | {"closed": closed}]).not_applied.get(place_id)

    def place(self, place_id: str) -> Place:
        """One place, by its own id or by a second catalogue's id for it.

        Args:
            place_id: The place's id.

        Raises:
            NotFoundError: There is no such place.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, opening_hours="Mo-Sa 08:00-18:00")
            >>> engine.place("cafe-17").opening_hours
            'Mo-Sa 08:00-18:00'
        """
        return self.places.get(place_id)

    def search_places(
        self,
        text: str = "",
        n: int = 20,
        *,
        near: tuple[float, float] | None = None,
        radius_km: float | None = None,
        category: str | None = None,
        user: str | None = None,
        include_closed: bool = False,
        offset: int = 0,
    ) -> list[Place]:
        """Find places in the whole catalogue, by their names in any language or their category.

        Args:
            text: Words that must all occur. Case, accents and apostrophes do not matter.
            n: How many places, at most 1,000.
            near: A latitude and longitude. The nearest places then come first.
            radius_km: Only places this close to `near`.
            category: Only places of this category, in any spelling of its label.
            user: Search as this user, and so among their private places too.
            include_closed: Also find places that have closed and, with no user, withdrawn ones.
            offset: Pass over this many places first.

        Example:
            >>> engine.add_place("museum", 43.731, 7.425, name="Musée Océanographique")
            >>> [place.id for place in engine.search_places("musee oceano")]
            ['museum']
        """
        return self.places.search(
            user and checks.identifier("user", user),
            text=text,
            near=near,
            radius_km=radius_km,
            category=category,
            include_closed=include_closed,
            limit=checks.count("n", n, MAX_RECOMMENDATIONS),
            offset=offset,
        )

    def correct_place(self, place_id: str, **changes: Any) -> PlaceChange:
        """Correct a place of the catalogue. The correction holds through later imports.

        Args:
            place_id: The place's id.
            **changes: New values for any of `name`, `category`, `opening_hours`, `address`,
                `website`, `lat` with `lon`, `closed` and `private`. None clears a text.

        Raises:
            NotFoundError: There is no such place.
            InputError: The place belongs to a user.

        Example:
            >>> engine.add_place("arena", 35.225, -80.839, name="Arena", category="Apartment")
            >>> engine.correct_place("arena", category="Stadium", private=False).changed
            ['category', 'private']
        """
        return self.curation.correct(place_id, changes)

    def undo_place_correction(self, place_id: str) -> PlaceChange:
        """Let a place follow its sources again. A withdrawal holds, and so does `private=True`.

        Args:
            place_id: The place's id.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, name="Corner Cafe")
            >>> change = engine.correct_place("cafe-17", name=None)
            >>> engine.undo_place_correction("cafe-17").place.name
            'Corner Cafe'
        """
        return self.curation.undo_correction(place_id)

    def withdraw_place(self, place_id: str, withdrawn: bool = True) -> PlaceChange:
        """Take a place out of everyone's suggestions and searches, whatever later imports say.

        Args:
            place_id: The id of a place of the catalogue. Its visits stay.
            withdrawn: False brings it back.

        Example:
            >>> engine.add_place("cafe-17", 48.853, 2.349, name="Corner Cafe")
            >>> engine.withdraw_place("cafe-17").changed
            ['withdrawn']
        """
        return self.curation.withdraw(place_id, withdrawn)

    def place_corrections(self) -> list[PlaceCorrection]:
        """The places that were corrected or withdrawn, by id.

        Example:
            >>> engine.place_corrections()
            []
        """
        return self.curation.corrections()

    def set_place_language(self, language: str | None) -> int:
        """Name places in a language wherever their catalogue can. The choice is stored.

        Args:
            language: A code such as `en` or `pt-BR`, or None for local names.

        Returns:
            How many places were renamed.

        Example:
            >>> engine.add_place("gate", 39.924, 116.393, name="东门", names={"en": "East Gate"})
            >>> engine.set_place_language("en"), engine.place("gate").name
            (1, 'East Gate')
        """
        renamed = self.curation.set_language(language)
        self.mine()  # areas are named after places
        return renamed

    def place_language(self) -> str | None:
        """The language that `set_place_language` chose, or None for local names.

        Example:
            >>> engine.place_language() is None
            True
        """
        return self.curation.language()

    def add_visit(
        self, user: str, place_id: str, time: datetime, *, client_id: str | None = None
    ) -> bool:
        """Record a visit at a known place. It counts in the very next answer, with no training.

        Args:
            user: The user's id. A new id makes a new user.
            place_id: The place's id.
            time: When the visit began. With no zone, it is local time at the place.
            client_id: Your own id for the check-in. Sending it again for this user stores nothing,
                whatever its time.

        Returns:
            False if that very visit was there already, or lies in a span that the user has deleted.

        Raises:
            InputError: The time is more than two days ahead of the clock.
            NotFoundError: There is no such place.

        Example:
            >>> from datetime import UTC, datetime
            >>> engine.add_place("cafe-17", 48.853, 2.349)
            >>> noon = datetime(2025, 6, 2, 12, tzinfo=UTC)
            >>> engine.add_visit("ann", "cafe-17", noon), engine.add_visit("ann", "cafe-17", noon)
            (True, False)
        """
        return self.history.add_visits(user, [CheckIn(place_id, time, client_id)]).added > 0

    def visits(
        self, user: str, since: datetime | None = None, until: datetime | None = None
    ) -> list[Visit]:
        """List the user's timeline: the one account of where they were, from all sources.

        Args:
            user: The user's id. An unknown user has no visits.
            since: Leave out visits that began before this.
            until: Leave out visits that began at or after this.

        Returns:
            The visits, oldest first. No two overlap.

        Example:
            >>> from datetime import datetime
            >>> visit = engine.visits("ben", since=datetime(2024, 2, 6, 6))[0]
            >>> print(visit.time, visit.name, visit.sources)
            2024-02-06 09:00:00-08:00 Work ['fixes']
        """
        return self.history.visits(
            checks.identifier("user", user), *self.days.span_s(user, since, until)
        )

    def visit_sources(self, user: str, visit_id: str) -> list[Source]:
        """Say which imports, trackers and devices a visit rests on.

        Args:
            user: The user's id.
            visit_id: The `id` of one of their visits.

        Returns:
            The sources, those of fixes first.

        Raises:
            NotFoundError: The user has no such visit.

        Example:
            >>> found = engine.visit_sources("ben", engine.visits("ben")[0].id)
            >>> [(source.evidence, source.name) for source in found]
            [('fixes', 'gps.csv')]
        """
        return self.history.sources(checks.identifier("user", user), visit_id)

    def correct_visit(
        self, user: str, visit_id: str, place_id: str, scope: Scope | None = None
    ) -> VisitCorrection:
        """Say where a visit really was.

        Args:
            user: The user's id.
            visit_id: The `id` of one of their visits, which it keeps.
            place_id: The id of the right place.
            scope: `"visit"` moves that visit alone. With `"spot"`, if the place is nearby, other
                stays at the spot [follow](timeline.md#edits). The default is `"visit"` at Home, at
                Work and at a named area, and `"spot"` elsewhere.

        Returns:
            The scope that was used, and how many visits changed.

        Raises:
            NotFoundError: The user has no such visit, or there is no such place.

        Example:
            >>> visit = engine.visits("ben")[1]
            >>> engine.add_place("hub", visit.lat, visit.lon, name="The Hub")
            >>> engine.correct_visit("ben", visit.id, "hub")
            VisitCorrection(scope='visit', visits_changed=1)
            >>> engine.visits("ben")[1].name
            'The Hub'
        """
        user = checks.identifier("user", user)
        return self.editing.correct_visit(user, visit_id, place_id, scope=scope)

    def delete_visit(self, user: str, visit_id: str, *, check_in_only: bool = False) -> None:
        """Say that the user was not there. No source brings the visit back, but `undo_edit` can.

        Its evidence is kept for that. To remove the evidence itself, use `delete_history`.

        Args:
            user: The user's id.
            visit_id: The `id` of one of their visits.
            check_in_only: Take back just its check-ins, and leave what other sources say.

        Raises:
            NotFoundError: The user has no such visit.
            InputError: With `check_in_only`, the visit rests on no check-in.

        Example:
            >>> before = engine.visits("ben")
            >>> engine.delete_visit("ben", before[1].id)
            >>> len(before) - len(engine.visits("ben"))
            1
        """
        self.editing.delete_visit(checks.identifier("user", user), visit_id, check_in_only)

    def delete_history(self, user: str, since: datetime, until: datetime) -> None:
        """Remove all evidence and edits in a span of time, for good. Imports cannot refill it.

        Visits are cut at its edges, and keep their hours and places outside it. Undoing this edit
        only lets later imports fill the span.

        Args:
            user: The user's id.
            since: The span's start.
            until: The first moment after the span.

        Example:
            >>> from datetime import datetime
            >>> day = datetime(2024, 2, 6), datetime(2024, 2, 7)
            >>> engine.delete_history("ben", *day)
            >>> engine.visits("ben", *day)
            []
        """
        for name, moment in ("since", since), ("until", until):
            checks.moment_s(name, moment, "UTC")  # None must not mean all time here
        self.editing.delete_span(
            checks.identifier("user", user), *self.days.span_s(user, since, until)
        )

    def edits(self, user: str) -> list[Edit]:
        """List what the user has said about their visits, history and areas.

        Args:
            user: The user's id. An unknown user has no edits.

        Returns:
            The edits, oldest first.

        Example:
            >>> engine.edit_area("ben", engine.areas("ben")[2].id, name="Gym")
            >>> [(edit.kind, edit.name) for edit in engine.edits("ben")]
            [('named_area', 'Gym')]
        """
        return self.editing.listed(checks.identifier("user", user))

    def undo_edit(self, user: str, edit_id: str) -> None:
        """Take an edit back.

        Args:
            user: The user's id.
            edit_id: The `id` of one of their edits.

        Raises:
            NotFoundError: The user has no such edit.

        Example:
            >>> before = engine.visits("ben")
            >>> engine.delete_visit("ben", before[1].id)
            >>> engine.undo_edit("ben", engine.edits("ben")[-1].id)
            >>> engine.visits("ben")[1].time == before[1].time
            True
        """
        self.editing.undo(checks.identifier("user", user), checks.identifier("edit_id", edit_id))

    def time_spent(
        self,
        user: str,
        since: datetime | None = None,
        until: datetime | None = None,
        *,
        by: Literal["area", "place"] = "area",
    ) -> list[TimeSpent]:
        """Add up the user's hours and visits at each area or place over a period.

        Args:
            user: The user's id. An unknown user has spent none.
            since: The period's start.
            until: The first moment after the period.
            by: `"area"` or `"place"`.

        Returns:
            Each area or place visited in the period, the one with most hours first.

        Example:
            >>> from datetime import datetime
            >>> spent = engine.time_spent("ben", datetime(2024, 2, 6), datetime(2024, 2, 7))
            >>> [(each.hours, each.visits) for each in spent if each.name == "Work"]
            [(7.92, 1)]
        """
        if by not in ("area", "place"):
            raise InputError('by must be "area" or "place".', "by")
        return self.habits.time_spent(
            checks.identifier("user", user), *self.days.span_s(user, since, until), by
        )

    def train(
        self,
        model: str | None = None,
        *,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        workers: Workers = None,
        progress: Progress = silent,
    ) -> training.TrainReport:
        """Train a model and put it in use. Until this succeeds, the last one keeps answering.

        It fits on the older visits, makes its choices on the latest tenth, and then learns from
        those too. `fusion` starts from the built-in weights. If it does no better there, or there
        are too few visits to tell, the built-in model is put in use instead, or `counting` if that
        beats both. Under `torchrun`, all ranks call this.

        Args:
            model: A registered name, `"module:Class"` or `"file.py:Class"`. None means `fusion`.
            seed: The seed for everything random, from 0 to 4,294,967,295.
            settings: Changes to the model's default settings, by name.
            workers: Who shares the building of `fusion`'s signals, as for `mine`.
            progress: Told how the work is going. See `Progress`.

        Returns:
            Which model is now in use, and how well it did.

        Raises:
            ModelError: The model or a setting is unknown, there is too little to learn from, or
                the model is a network and the `train` extra is not installed.

        Example:
            >>> engine.train("popular").model
            'popular'
        """
        asked = training.Request(model or DEFAULT_MODEL, settings or {}, checks.seed(seed))
        return training.train(self._context, asked, parallel.checked(workers), progress)

    def retrain(self) -> training.TrainReport | None:
        """Train again with the model, settings and seed last asked for, or else with the defaults.

        Returns:
            The report, or None if the result was not kept. That happens when it is worse than the
            model in use, or when another model was put in use meanwhile.

        Raises:
            ModelError: There is too little to learn from, or the `train` extra is needed.

        Example:
            >>> first = engine.train("counting", seed=7)
            >>> engine.retrain().seed
            7
        """
        return training.retrain(self._context)

    def evaluate(
        self,
        user: str | None = None,
        *,
        models: Sequence[str | type[Model]] | None = None,
        board: Board = "time-not-given",
        part: Literal["valid", "test"] = "test",
        only: Only | None = None,
        hours: float | None = None,
        seed: int = 0,
        seeds: int = 1,
        settings: Mapping[Any, Mapping[str, Any]] | None = None,
        report: PathLike | None = None,
        predictions: PathLike | None = None,
        checkpoints: PathLike | None = None,
        progress: Progress = silent,
    ) -> dict[str, dict[str, Any]]:
        """Say how often the next place and the forecast would have been right on stored data.

        For one person, the latest fifth of their visits is scored, and for several the latest
        tenth of all visits. Each is predicted from what came before it. The model in use is neither
        changed nor scored, since it may have learnt those visits: name its kind in `models` to fit
        one afresh.

        Args:
            user: The user's id, or None for all users together.
            models: As for `nextstop.evaluate`. The default is `popular`, `counting` and `built-in`.
            board: When a model is asked, as for `nextstop.evaluate`.
            part: The part to score, `"valid"` or `"test"`.
            only: Score just the first visits (`"new"`) or the revisits (`"known"`).
            hours: Count every place visited within this many hours as right.
            seed: The seed of the first run.
            seeds: How many runs to average.
            settings: Changes to each model's defaults, keyed by the model.
            report: An `.html` page to write, about the models.
            predictions: A `.parquet` file to write, with each model's answer to each target.
            checkpoints: A folder in which fitted models are kept.
            progress: Told how the work is going. See `Progress`.

        Returns:
            Each model's results under its name, as from `nextstop.evaluate`, and under
            `"forecast"` the fields of the `ForecastScore` that `evaluate_forecast` gives.

        Raises:
            NotFoundError: There is no such user.
            InputError: There are fewer than 10 visits.
            ModelError: A model cannot be found or loaded, has no such setting, or needs PyTorch.

        Example:
            >>> results = engine.evaluate("ben")
            >>> list(results)
            ['popular', 'counting', 'built-in', 'forecast']
            >>> results["built-in"]["mrr"] > results["popular"]["mrr"]
            True
        """
        # Here, so that other commands do not wait for the reports' libraries.
        from nextstop.engine.models import comparing, stored_evaluation
        from nextstop.evaluation.evaluator import Task

        user = None if user is None else checks.identifier("user", user)
        comparison = comparing.Comparison.of(
            comparing.entries_of(models, comparing.UNTRAINED_MODELS, settings or {}),
            Task(board, part, only, hours),
            comparing.seeds_from(seed, seeds),
            report=report,
            predictions=predictions,
            checkpoints=checkpoints,
        )
        mining.mine_due(self._context, user, progress)
        results = stored_evaluation.compare_on(self._context.snapshot(), user, comparison, progress)
        progress("Backtesting the forecast", 0, None)
        return results | {stored_evaluation.FORECAST: asdict(self.evaluate_forecast(user))}

    def evaluate_discovery(
        self,
        user: str | None = None,
        *,
        part: Literal["valid", "test"] = "test",
        progress: Progress = silent,
    ) -> dict[str, dict[str, Any]]:
        """Do what `nextstop.evaluate_discovery` does, on stored data.

        Args:
            user: The user's id, or None for all users together.
            part: The moments at which to ask, `"valid"` or `"test"`.
            progress: Told how the work is going. See `Progress`.

        Returns:
            Each ranker's results, under its name.

        Raises:
            NotFoundError: There is no such user.
            InputError: There is no first visit to score.

        Example:
            >>> list(engine.evaluate_discovery())
            ['discover', 'recommend-new', 'most-visitors', 'item-cf']
        """
        from nextstop.engine.models import stored_evaluation

        user = None if user is None else checks.identifier("user", user)
        mining.mine_due(self._context, user, progress)
        return stored_evaluation.first_visits_in(self._context.snapshot(), user, part, progress)

    def prepare(self, users: int = 200, *, search: bool = True) -> None:
        """Load the data and the model now, so that the first answers are quick.

        Called again, it moves to the newest [snapshot](operations.md#the-snapshot).

        Args:
            users: Compute ahead for the users of this many of the latest visits.
            search: Index the places' names too. Otherwise the first search does that.

        Example:
            >>> engine.prepare(users=50)
        """
        warm_up.compile_all()
        self._context.follow_snapshot()
        with self._context.world() as world:
            or_counting(self._context.model(), lambda m: recommend.prepare(m, world, users))
        if search:
            self.places.prepare()

    def recommend(
        self,
        user: str,
        n: int = 10,
        *,
        now: datetime | None = None,
        at: datetime | None = None,
        near: Position | None = None,
        radius_km: float | None = None,
        category: str | None = None,
        only: Only | None = None,
        among: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        exclude_current: bool = False,
        offset: int = 0,
        confined: bool = False,
    ) -> list[Recommendation]:
        """List the places where the user is likeliest to go next.

        Args:
            user: The user's id. Someone with no visits gets popular places.
            n: The most places to give, from 1 to 1,000.
            now: The moment of asking, by default the clock. Later visits, anyone's, are ignored.
                With `near` and no zone, it is local time there.
            at: When the visit is to happen, with its zone found as for `now`. If that is before
                `now`, the question is asked as of `at`.
            near: Where the user is, as latitude and longitude in degrees. The default is their
                last visit. It informs the ranking and filters nothing.
            radius_km: Give only places within this many kilometres of where the user is.
            category: Give only places of this category, in any spelling of its label.
            only: `"new"` for places that the user has never visited, or `"known"` for the rest.
            among: Rank just these place ids, at most 10,000. One that is unknown, or that the user
                would not be shown, is left out.
            exclude: Leave out these place ids, at most 10,000.
            exclude_current: Leave out the place where the user is. With `near`, that is their last
                visit or a private place of theirs within 150 m. Without, it is their last visit
                if that began in the 12 hours before.
            offset: Pass over this many places first, from 0 to 1,000.
            confined: Treat this as asked with the user's own token. A moment before today's
                boundary then [leaves friends out](friends.md#suggestions).

        Returns:
            The places, best first.

        Example:
            >>> len(engine.recommend("ann", n=3))
            3
            >>> found = engine.recommend("ann", radius_km=2, only="new")
            >>> {(item.is_new, item.distance_m <= 2000) for item in found}
            {(True, True)}
        """
        where = {"near": near, "radius_km": radius_km, "category": category, "only": only}
        which = {"among": among, "exclude": exclude, "exclude_current": exclude_current}
        question = {"user": user, "n": n, "offset": offset, "now": now, "at": at}
        return self.recommend_many([question | where | which | {"confined": confined}])[0]

    def recommend_many(self, questions: Sequence[Mapping[str, Any]]) -> list[Answer]:
        """Answer several questions as `recommend` would, from one state of the data.

        Args:
            questions: For each question, the arguments of `recommend` by name.

        Returns:
            A list of places for each question, in the same order. Each list's attribute `model`
            names the model that gave it.

        Example:
            >>> answers = engine.recommend_many([{"user": "ann", "n": 5}, {"user": "ben", "n": 2}])
            >>> [len(answer) for answer in answers]
            [5, 2]
            >>> [x.model for x in engine.recommend_many([{"user": "ann"}, {"user": "someone new"}])]
            ['built-in', 'counting']
        """
        requests = [self._request(question) for question in questions]
        with self._world_for(request.user for request in requests) as world:
            in_use = self._context.model_in_use()
            return [recommend.answer_from(in_use, world, x, self._friend_views) for x in requests]

    def discover(
        self,
        user: str,
        n: int = 10,
        *,
        now: datetime | None = None,
        at: datetime | None = None,
        near: Position | None = None,
        radius_km: float | None = None,
        kinds: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        open_only: bool = False,
        exclude: Sequence[str] = (),
        offset: int = 0,
        with_users: Sequence[str] = (),
        confined: bool = False,
    ) -> list[Recommendation]:
        """List destinations that the user has never visited and is likely to enjoy.

        None is closed, or shut by its own hours at the time asked about.

        Args:
            user: The user's id. It may be new.
            n: The most places to give, from 1 to 1,000.
            now: The moment of asking, as for `recommend`.
            at: When the user would go. The default is `now`.
            near: Look around this latitude and longitude. The default is wherever the user goes.
            radius_km: Give only places within this many kilometres of `near`, or of the last visit.
            kinds: Give only places of these [kinds](kinds.md), which need not be destinations.
            categories: Give only places with one of these categories or labels, in any spelling.
            open_only: Leave out places that state no hours, too.
            exclude: Leave out these place ids, at most 10,000.
            offset: Pass over this many places first, from 0 to 1,000.
            with_users: The ids of up to 20 friends who are coming too. The places are then
                [for the group](friends.md#suggestions).
            confined: Treat this as asked with the user's own token. A moment before today's
                boundary then [leaves friends out](friends.md#suggestions).

        Returns:
            The places, best first, in an order that keeps the list varied.

        Raises:
            NotFoundError: Someone in `with_users` is not the user's friend.

        Example:
            >>> found = engine.discover("ann", n=3, kinds=["food", "cafe"])
            >>> [item.is_new and item.kind in ("food", "cafe") for item in found]
            [True, True, True]
        """
        now, at = self._zoned(user, "now", now, near), self._zoned(user, "at", at, near)
        which = kinds, categories, open_only, exclude, offset
        request = discover.DiscoverRequest(
            user, n, now, at, near, radius_km, *which, with_users, confined
        )
        with self._world_for([user]) as world:
            return discover.discover(world, request, self._friend_views)

    def similar(
        self, place_id: str, n: int = 10, *, user: str | None = None, at: datetime | None = None
    ) -> list[Recommendation]:
        """List places of the same kind as a given one, by category, distance and shared visitors.

        Args:
            place_id: The place's id.
            n: The most places to give, from 1 to 1,000.
            user: Include this user's own places, and leave out those that they do not want shown.
            at: Leave out places that are shut then. With no zone, it is local time at the place.

        Returns:
            The places, the most alike first. Each `distance_m` is from the given place.

        Raises:
            NotFoundError: There is no such place, or none that the user may see.

        Example:
            >>> first = engine.discover("ann")[0]
            >>> {item.kind for item in engine.similar(first.place_id)} == {first.kind}
            True
        """
        user = None if user is None else checks.identifier("user", user)
        place = self.places.get(place_id, user)
        with self._context.world() as world:
            return discover.similar(world, place.id, n, user, at)

    def plan(
        self,
        user: str,
        start: datetime | None = None,
        kinds: Sequence[str] = ("food", "nightlife"),
        near: Position | None = None,
        *,
        now: datetime | None = None,
        exclude: Sequence[str] = (),
        with_users: Sequence[str] = (),
        confined: bool = False,
    ) -> list[PlannedStop]:
        """Plan an outing, with each stop near the one before and not shut on arrival.

        Args:
            user: The user's id. New places come before those that they know.
            start: The arrival at the first stop, as `at` for `recommend`. The default is `now`.
            kinds: The [kind](kinds.md) of each stop, in order. From 1 to 8.
            near: Where to begin, as latitude and longitude. The default is the user's last visit.
            now: The moment of asking, as for `recommend`.
            exclude: Leave out these place ids, as when asking for another plan.
            with_users: The ids of up to 20 friends who are coming too. The places are then
                [for the group](friends.md#suggestions).
            confined: Treat this as asked with the user's own token. A moment before today's
                boundary then [leaves friends out](friends.md#suggestions).

        Returns:
            A stop for each kind.

        Raises:
            NotFoundError: For some stop, no place within 25 km could be open, or someone in
                `with_users` is not the user's friend.

        Example:
            >>> stops = engine.plan("ann", kinds=["culture", "cafe"])
            >>> [stop.place.kind for stop in stops], stops[0].time < stops[1].time
            (['culture', 'cafe'], True)
        """
        now, start = self._zoned(user, "now", now, near), self._zoned(user, "start", start, near)
        request = discover.PlanRequest(user, kinds, start, near, now, exclude, with_users, confined)
        with self._world_for([user]) as world:
            return discover.plan(world, request, self._friend_views)

    def add_feedback(self, user: str, place_id: str, kind: FeedbackKind) -> None:
        """Record what the user thinks of a place. It counts in their very next answer.

        A disliked place leaves every list. `discover` also shows fewer places like it, and more
        like those that are liked or saved. A dislike replaces a like or a save until it is taken
        back. A dismissed place leaves every list, and says nothing of others like it.

        Args:
            user: The user's id. A new id makes a new user.
            place_id: The place's id.
            kind: `"like"`, `"dislike"`, `"save"` or `"dismiss"`.

        Raises:
            NotFoundError: There is no such place, or none that the user may see.
            InputError: The user has 5,000 likes, dislikes and saves already.

        Example:
            >>> first = engine.discover("ann")[0].place_id
            >>> engine.add_feedback("ann", first, "dislike")
            >>> first in [item.place_id for item in engine.discover("ann")]
            False
        """
        self.opinions.add(user, place_id, kind, None)

    def feedback(self, user: str, kind: FeedbackKind | None = None) -> list[Feedback]:
        """List the user's likes, dislikes and saved places.

        Args:
            user: The user's id. An unknown user has none.
            kind: Give only those of this kind. Dismissals are listed only when asked for.

        Returns:
            The feedback, the latest first.

        Example:
            >>> engine.add_feedback("ann", engine.discover("ann")[0].place_id, "save")
            >>> [each.kind for each in engine.feedback("ann")]
            ['save']
        """
        return self.opinions.listed(user, kind)

    def remove_feedback(self, user: str, place_id: str, kind: FeedbackKind | None = None) -> None:
        """Take feedback back. If there is none, nothing happens.

        Args:
            user: The user's id.
            place_id: The place's id.
            kind: Take back only this kind. The default is any like, dislike and save.

        Example:
            >>> place_id = engine.discover("ann")[0].place_id
            >>> engine.add_feedback("ann", place_id, "like")
            >>> engine.remove_feedback("ann", place_id)
            >>> engine.feedback("ann")
            []
        """
        self.opinions.remove(user, place_id, kind)

    @contextmanager
    def _world_for(self, users: Iterable[str]) -> Iterator[World]:
        """Once these users' timelines have caught up with the catalogue."""
        with self._context.world() as world:
            if due := self._context.due_for_regrouping(world.revision):
                due = due.intersection(checks.identifier("user", x) for x in users)
            if not due:
                yield world
                return
        for user in due:
            mining.mine_due(self._context, user)
        with self._context.world() as world:
            yield world

    def stays(
        self, user: str, *, since: datetime | None = None, until: datetime | None = None
    ) -> list[Stay]:
        """List the stays found in the user's GPS fixes.

        Args:
            user: The user's id. An unknown user has no stays.
            since: Leave out stays that had ended by this.
            until: Leave out stays that began at or after this.

        Returns:
            The stays, oldest first. One that overlaps an end of the span is given whole.

        Example:
            >>> from datetime import datetime
            >>> stay = engine.stays("ben", since=datetime(2024, 2, 6, 12))[0]
            >>> print(stay.start, stay.end - stay.start)
            2024-02-06 09:00:00-08:00 7:55:00
        """
        return self.habits.stays(
            checks.identifier("user", user), *self.days.span_s(user, since, until)
        )

    def areas(self, user: str) -> list[Area]:
        """List the spots that the user has been to more than once, or has named or hidden.

        Args:
            user: The user's id. An unknown user has no areas.

        Returns:
            The areas, the most visited first.

        Example:
            >>> [(area.name, area.visits) for area in engine.areas("ben")[:2]]
            [('Home', 37), ('Work', 30)]
        """
        return self.habits.areas(checks.identifier("user", user))

    def edit_area(
        self, user: str, area_id: str, *, name: str | None = None, hidden: bool | None = None
    ) -> None:
        """Rename, hide or show an area. What is not given stays as it is.

        Args:
            user: The user's id.
            area_id: The `id` of one of their areas.
            name: A new name. An empty one restores the default name.
            hidden: Whether to leave the area out of routines, forecasts and recommendations.

        Raises:
            NotFoundError: The user has no such area.

        Example:
            >>> engine.edit_area("ben", engine.areas("ben")[2].id, name="Gym")
            >>> engine.areas("ben")[2].name
            'Gym'
        """
        hidden = None if hidden is None else bool(hidden)
        self.editing.edit_area(checks.identifier("user", user), area_id, name, hidden)

    def routines(self, user: str, *, now: datetime | None = None) -> list[Routine]:
        """List the user's habits of coming to their areas.

        Args:
            user: The user's id. An unknown user has no routines.
            now: The moment of asking, by default the clock. Later visits are ignored.

        Returns:
            The routines, the likeliest first, and those that have ended last.

        Example:
            >>> from datetime import datetime
            >>> found = engine.routines("ben", now=datetime(2024, 3, 18))
            >>> [each.description for each in found if each.area_name == "Work"]
            ['You are at Work most weekdays around 09:00']
        """
        return self.habits.routines(checks.identifier("user", user), self._now_s(user, now))

    def forecast(
        self, user: str, days: int = 7, *, n: int = 3, now: datetime | None = None
    ) -> list[Arrival]:
        """List where the user is likely to go, and when, with places to try near each arrival.

        It has each area and day with a chance of 0.2 or more that the user could reach in time.

        Args:
            user: The user's id. Someone with no data in the 90 days before `now` has no forecast.
            days: How many days to look ahead, from 1 to 366. The last one is covered to its end.
            n: The most places to give with each arrival, from 1 to 1,000.
            now: The moment to look ahead from, as for `routines`.

        Returns:
            The arrivals, soonest first.

        Example:
            >>> from datetime import datetime
            >>> first = engine.forecast("ben", days=1, now=datetime(2024, 3, 18))[0]
            >>> print(first.time, first.area_name)
            2024-03-18 09:00:00-07:00 Work
        """
        return self.habits.forecast(
            checks.identifier("user", user),
            self._now_s(user, now),
            checks.count("days", days, MAX_FORECAST_DAYS),
            checks.count("n", n, MAX_RECOMMENDATIONS),
        )

    def evaluate_forecast(self, user: str | None = None) -> ForecastScore:
        """Backtest the forecast on stored data, against the rule "same as last week".

        After a user's first four weeks, each week is forecast from the days before it. Only days
        with data are scored, and hidden areas count like any other.

        Args:
            user: The user's id, or None for all users together. An unknown user has no weeks.

        Returns:
            Precision and recall over (area, day) pairs, and how true the probabilities were.

        Example:
            >>> engine.evaluate_forecast("ben").weeks
            7
        """
        return self.habits.evaluate_forecast(
            None if user is None else checks.identifier("user", user)
        )

    def add_friend(self, user: str, other: str) -> None:
        """Say that the user agrees to be the other's friend. They are friends once both have.

        Until then the other is told nothing. [Friends](friends.md) says what friends can see.

        Args:
            user: The user's id. A new id makes a new user.
            other: The other user's id.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> engine.friends("ann"), engine.friends("ben")
            ([Friend(user='ben', state='waiting')], [])
            >>> engine.add_friend("ben", "ann")
            >>> engine.friends("ann")
            [Friend(user='ben', state='friend')]
        """
        self.friendships.add(user, other)

    def remove_friend(self, user: str, other: str) -> None:
        """End a friendship for both, withdraw a request or decline one. It holds at once.

        To be friends again, both must add the other again. No import does that for the user.

        Args:
            user: The user's id.
            other: The other user's id. With nothing between the two, this does nothing.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> engine.add_friend("ben", "ann")
            >>> engine.remove_friend("ben", "ann")
            >>> engine.friends("ann")
            []
        """
        self.friendships.remove(user, other)

    def friends(self, user: str) -> list[Friend]:
        """List the user's friends, those they wait for, and those who accepted their invitations.

        Args:
            user: The user's id. An unknown user has no friends.

        Returns:
            The other users, by id.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> [(friend.user, friend.state) for friend in engine.friends("ann")]
            [('ben', 'waiting')]
        """
        return self.friendships.listed(user)

    def invite_friend(self, user: str) -> Invitation:
        """Make a code by which one person can ask, within a week, to be the user's friend.

        Args:
            user: The user's id. They can have 100 invitations at a time.

        Returns:
            The invitation. Its code cannot be shown again.

        Example:
            >>> len(engine.invite_friend("ann").code)
            19
        """
        return self.friendships.invite(user)

    def invitations(self, user: str) -> list[Invitation]:
        """List the user's invitations that can still be used.

        Args:
            user: The user's id.

        Returns:
            The invitations without their codes, oldest first.

        Example:
            >>> made = engine.invite_friend("ann")
            >>> [(each.id == made.id, each.code) for each in engine.invitations("ann")]
            [(True, None)]
        """
        return self.friendships.invitations(user)

    def cancel_invitation(self, user: str, invitation_id: str) -> None:
        """Make an invitation unusable.

        Args:
            user: The user's id.
            invitation_id: The `id` of one of their invitations.

        Raises:
            NotFoundError: The user has no such invitation, or it has been accepted.

        Example:
            >>> engine.cancel_invitation("ann", engine.invite_friend("ann").id)
            >>> engine.invitations("ann")
            []
        """
        self.friendships.cancel(user, invitation_id)

    def look_up_invitation(self, user: str, code: str) -> Invitation:
        """See whose invitation this is before accepting it. Its maker is not told.

        Args:
            user: The id of the user who was given the code.
            code: The code in any letter case, or its whole link.

        Returns:
            The invitation, without its code.

        Raises:
            NotFoundError: The invitation is unknown, used or expired.

        Example:
            >>> engine.look_up_invitation("ben", engine.invite_friend("ann").code).user
            'ann'
        """
        return self.friendships.look_up(user, code)

    def accept_invitation(self, user: str, code: str) -> Friend:
        """Add an invitation's maker, who then sees who accepted, and confirms with `add_friend`.

        Args:
            user: The id of the user who was given the code.
            code: The code in any letter case, or its whole link.

        Returns:
            The maker, as the user's `friends` now lists them.

        Raises:
            NotFoundError: The invitation is unknown, used or expired.

        Example:
            >>> engine.accept_invitation("ben", engine.invite_friend("ann").code)
            Friend(user='ann', state='waiting')
            >>> engine.friends("ann")
            [Friend(user='ben', state='to_confirm')]
        """
        return self.friendships.accept(user, code)

    def shared_places(self, user: str, *, upcoming: bool = False) -> list[Place]:
        """List exactly the places that the user's friends can see, or could if there were any.

        Args:
            user: The user's id.
            upcoming: Give instead those that friends cannot see yet, but will within two days.

        Returns:
            The public destinations that the user has been to, by name.

        Example:
            >>> kinds = {place.kind for place in engine.shared_places("ann")}
            >>> "food" in kinds, "home" in kinds, "errand" in kinds
            (True, False, False)
        """
        return self._friend_views.shared_places(checks.identifier("user", user), bool(upcoming))

    def hide_from_friends(self, user: str, place_id: str, hidden: bool = True) -> None:
        """Keep a place from all of the user's friends, at once and for good.

        Args:
            user: The user's id.
            place_id: The place's id. The user need not have been there yet.
            hidden: False lets friends see it again.

        Raises:
            NotFoundError: There is no such place, or none that the user may see.

        Example:
            >>> place = engine.shared_places("ann")[0]
            >>> engine.hide_from_friends("ann", place.id)
            >>> place in engine.shared_places("ann")
            False
        """
        self.opinions.hide(user, place_id, bool(hidden), None)

    def hidden_from_friends(self, user: str) -> list[Place]:
        """List the places that the user keeps from their friends.

        Args:
            user: The user's id.

        Returns:
            The places, the latest first.

        Example:
            >>> engine.hidden_from_friends("ann")
            []
        """
        return self.opinions.hidden(user)

    def friend_places(self, user: str, friend: str) -> list[Place]:
        """List the public destinations that a friend goes to, with no times or counts.

        Args:
            user: The id of the user who asks.
            friend: The id of one of their friends.

        Returns:
            The friend's `shared_places`.

        Raises:
            NotFoundError: The two are not friends.

        Example:
            >>> engine.add_friend("ann", "ben")
            >>> engine.add_friend("ben", "ann")
            >>> engine.friend_places("ben", "ann") == engine.shared_places("ann")
            True
        """
        user, friend = checks.identifier("user", user), checks.identifier("friend", friend)
        return self._friend_views.friend_places(user, friend)

    def shared_routines(self, user: str, now: datetime | None = None) -> list[SharedRoutine]:
        """List the routines at which the user is at one public destination together with friends.

        Args:
            user: The user's id.
            now: The moment of asking, as for `routines`. A meeting counts after one to two days.

        Returns:
            The routines, the soonest first, and those that have ended last.

        Example:
            >>> from datetime import UTC, datetime, timedelta
            >>> engine.add_place("hall", 51.5, -0.12, name="Choir Hall", category="Concert Hall")
            >>> thursday = datetime(2024, 1, 4, 19, tzinfo=UTC)
            >>> for user, other in ("cat", "dan"), ("dan", "cat"):
            ...     engine.add_friend(user, other)
            ...     for week in range(8):
            ...         _ = engine.add_visit(user, "hall", thursday + timedelta(weeks=week))
            >>> engine.shared_routines("cat", now=datetime(2024, 2, 26))[0].description
            'You and dan meet at Choir Hall most Thursdays around 19:00'
        """
        now_s = self._now_s(user, now)
        return shared_routines(self._context, self._friend_views, user, now_s)

    def export(self, user: str) -> Iterator[bytes]:
        """Give all of a user's data as a GeoJSON file, which can be imported again.

        Args:
            user: The user's id.

        Returns:
            The file's bytes, a piece at a time.

        Example:
            >>> import json
            >>> json.loads(b"".join(engine.export("ann")))["type"]
            'FeatureCollection'
        """
        return export.export(self._context, self.habits, checks.identifier("user", user))

    def forget(self, user: str) -> None:
        """Erase a user, leaving nothing readable in the database or the model.

        They are taken out of the automatic backups too. Those made with `backup` are not touched.

        Args:
            user: The user's id.

        Raises:
            NotFoundError: There is no such user. An interrupted erasure is still finished.
            StoreError: The user is erased, but another program's long read keeps traces in the
                files. A running server, or the next `open`, removes them afterwards.

        Example:
            >>> engine.forget("ben")
            >>> engine.stays("ben")
            []
        """
        self.erasures.forget(checks.identifier("user", user))

    def _drop_copies(self) -> None:
        self.habits.drop_memory()
        self._friend_views.drop_memory()
        self.jobs.sweep()

    def backup(self, path: PathLike) -> None:
        """Write the data and the model to one file, for `restore`. Others may write meanwhile.

        Args:
            path: The file to make.

        Raises:
            InputError: The file exists already, or cannot be written.
            StoreError: The disk is full.

        Example:
            >>> engine.backup("monday.backup")
        """
        backup_and_restore.backup(self._context, Path(path))

    def revision(self) -> int:
        """Tell whether the data has changed, as a cache needs to know.

        Returns:
            A number that rises with every change to the data, by any process.

        Example:
            >>> before = engine.revision()
            >>> engine.add_place("cafe-17", 48.853, 2.349)
            >>> engine.revision() > before
            True
        """
        return self._database.revision()

    def _now_s(self, user: str, now: datetime | None) -> int:
        if now is not None:
            return self.days.moment_s(user, "now", now)
        with self._context.world() as world:
            return questions.seconds(world, checks.identifier("user", user), None, "now", None)

    def _zoned(
        self, user: str, name: str, moment: datetime | None, near: Position | None
    ) -> datetime | None:
        if not isinstance(moment, datetime) or moment.utcoffset() is not None:
            return moment
        near = None if near is None else checks.position("near", near)
        return self.days.local_moment(user, name, moment, near)

    def _request(self, question: Mapping[str, Any]) -> RecommendRequest:
        asked = RecommendRequest(**question)
        now = self._zoned(asked.user, "now", asked.now, asked.near)
        at = self._zoned(asked.user, "at", asked.at, asked.near)
        return asked if now is asked.now and at is asked.at else replace(asked, now=now, at=at)

    def status(self) -> dict[str, Any]:
        """Say what is stored, and which model is in use.

        Returns:
            The folder as `"home"`; the counts of `"users"`, `"places"`, `"visits"` and `"fixes"`;
            the name of the `"model"`; and as `"training"` the fields of its `TrainReport`, or
            None if no model has been trained. `"model_problem"` is None, or says why the stored
            model cannot be used.

        Example:
            >>> status = engine.status()
            >>> status["fixes"], status["model"], status["training"]
            (12084, 'built-in', None)
        """
        with self._database.read() as connection:
            stored = counts(connection)
        trained = self._context.model_store.current()
        return {
            "home": str(self.home),
            **stored,
            "model": trained.name if trained else BUILT_IN,
            "training": trained.report if trained else None,
            "model_problem": self._context.model_store.problem,
        }
