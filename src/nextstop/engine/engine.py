"""The engine: one data folder, and everything that can be asked of it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Self

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.limits import (
    MAX_KEEP_DAYS,
)
from nextstop.core.local_time import DAY_S
from nextstop.core.places.kind_rules import check_own_rules
from nextstop.core.progress import Progress, silent
from nextstop.core.records.accounts import Issued, Token
from nextstop.core.records.guide import Answer, Only
from nextstop.core.records.habits import ForecastScore
from nextstop.core.records.ingest import ImportReport
from nextstop.core.workers import parallel
from nextstop.core.workers.parallel import Workers
from nextstop.engine import dispatch, warm_up
from nextstop.engine.guide import lists, recommend
from nextstop.engine.guide.fallback import or_counting
from nextstop.engine.history import expiry, mining
from nextstop.engine.models import training
from nextstop.engine.services import Context
from nextstop.engine.storage import backup_and_restore, data_folder
from nextstop.models.base import Model
from nextstop.models.query import Board
from nextstop.models.registry import DEFAULT_MODEL
from nextstop.operations.caller import OPERATOR, Caller
from nextstop.operations.doors import Operations
from nextstop.operations.ingest import PathLike
from nextstop.operations.table import Operation, operation_of

if TYPE_CHECKING:  # these and other imports wait until they are used, so that commands start soon
    from nextstop.formats import ImportOptions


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


class Engine(Operations):
    """One data folder, and everything that can be asked of it. Get one from `nextstop.open`.

    An engine is safe to share between threads, and several processes may open the same folder.
    Any method can raise `InputError` for an argument that cannot be used, and `StoreError` if the
    database fails. An id is a string of 1 to 200 characters, and a time lies from 1980 to 2099.
    A user's time with no zone is read by the clocks of where they were seen nearest to it.

    Attributes:
        home: The data folder, as an absolute path.
        database_url: The URL that `open` was given, or None for SQLite.
    """

    def __init__(self, home: Path, database_url: str | None = None) -> None:
        self.home, self.database_url = home, database_url
        self._context = Context(home, database_url)
        self._context.erasures.resume()
        if self._context.was_upgraded:
            with suppress(Exception):  # whoever it failed for stays due, and meets the fault then
                self.mine()

    @property
    def _caller(self) -> Caller:
        return OPERATOR if self._acts_as is None else OPERATOR.as_user(self._acts_as)

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        return dispatch.perform(self._context, self._caller, operation, arguments)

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
        self._context.close()

    def import_file(self, path: PathLike, **options: Any) -> ImportReport:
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
        from nextstop.engine.ingest.importer import import_all
        from nextstop.formats import catalogues_first, read_file

        caller, chosen = self._importing(options, confined)
        readers = [
            (str(path), partial(read_file, path, chosen, progress=progress))
            for path in catalogues_first([Path(path) for path in paths], chosen)
        ]
        if import_id is not None:
            checks.identifier("import_id", import_id)
            if len(readers) != 1 or any(each.id == import_id for each in self.imports()):
                raise InputError("import_id must be new, and needs a single path.", "import_id")
        workers = parallel.checked(workers)
        return import_all(self._context, caller, readers, chosen, workers, progress, import_id)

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
        from nextstop.engine.ingest.importer import import_all
        from nextstop.formats import read_frame

        caller, chosen = self._importing(options, confined)
        readers = [("data frame", partial(read_frame, frame, chosen))]
        return import_all(
            self._context, caller, readers, chosen, parallel.checked(workers), progress
        )[0]

    def _importing(
        self, options: Mapping[str, Any], confined: bool
    ) -> tuple[Caller, "ImportOptions"]:
        from nextstop.formats import ImportOptions

        caller, user = self._caller, options.get("user")
        if user is not None or confined or caller.user:
            caller.require("user", user := checks.identifier("user", user))
        return caller.as_user(user) if user and confined else caller, ImportOptions.of(options)

    def fetch_places(
        self,
        box: Iterable[float],
        user: str | None = None,
        *,
        overpass: str | None = None,
        progress: Progress = silent,
    ) -> ImportReport:
        from nextstop.engine.ingest import place_fetches
        from nextstop.engine.ingest.overpass import checked_url

        if not (overpass := overpass or os.environ.get("NEXTSTOP_OVERPASS")):
            raise InputError("overpass must be the URL of an Overpass server.", "overpass")
        asked = checked_url(overpass), place_fetches.box_for(user, box)
        with TemporaryDirectory() as folder:
            owner = None if user is None else checks.identifier("user", user)
            return place_fetches.fetch(self._context, *asked, owner, Path(folder), None, progress)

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
        beats both. With `fusion`, `discover` is tuned too, which needs no PyTorch. A model that
        `discovers` replaces only the one behind `discover`. Under `torchrun`, all ranks call this.

        Args:
            model: A registered name. None means `fusion`.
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

        It also tunes `discover`, whether or not the new model is kept.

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
        models: Sequence[str | type[Model]] | None = None,
        settings: Mapping[Any, Mapping[str, Any]] | None = None,
        part: Literal["valid", "test"] = "test",
        progress: Progress = silent,
    ) -> dict[str, dict[str, Any]]:
        """Do what `nextstop.evaluate_discovery` does, on stored data.

        Args:
            user: The user's id, or None for all users together.
            models: Guides of your own to fit and score too, as for `nextstop.evaluate_discovery`.
            settings: Changes to each one's defaults, keyed by the model.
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
        from nextstop.engine.models import comparing, stored_evaluation

        guides = comparing.guides_of(models, settings)
        user = None if user is None else checks.identifier("user", user)
        mining.mine_due(self._context, user, progress)
        return stored_evaluation.first_visits_in(
            self._context.snapshot(), user, part, progress, guides
        )

    def prepare(self, users: int = 200, *, search: bool = True) -> None:
        """Load the data and the model now, so that the first answers are quick.

        Called again, it moves to the newest [snapshot](storage.md#the-snapshot).

        Args:
            users: Compute ahead for the users of this many of the latest visits.
            search: Index the places' names too. Otherwise the first search does that.

        Example:
            >>> engine.prepare(users=50)
        """
        dispatch.load_functions()
        warm_up.compile_all()
        self._context.follow_snapshot()
        with self._context.world() as world:
            or_counting(self._context.model(), lambda m: recommend.prepare(m, world, users))
        if search:
            self._context.places.prepare()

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
        operation, caller = operation_of(Operations.recommend), self._caller
        bound = (operation.bound(question) for question in checks.mappings("questions", questions))
        requests = [dispatch.request_of(self._context, caller, operation, x) for x in bound]
        return lists.recommend_many(self._context, requests)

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
        return self._context.habits.evaluate_forecast(
            None if user is None else checks.identifier("user", user)
        )

    def export(self, user: str) -> Iterator[bytes]:
        from nextstop.engine.accounts import export

        return export.export(self._context, self._context.habits, checks.identifier("user", user))

    def forecast_calendar(self, user: str, days: int = 7) -> bytes:
        from nextstop.engine.habits.icalendar_file import as_calendar  # slow to import

        return as_calendar(self.forecast(user, days))

    def add_key(
        self, kind: Literal["operator", "monitor"], *, expires_in_s: int | None = None
    ) -> Issued:
        """Make a key that belongs to no user. No route can do this.

        Args:
            kind: An `operator` key can do everything, and a `monitor` key only reads figures.
            expires_in_s: How long it lasts. The default is until it is revoked.

        Returns:
            The key with its secret, which is shown this once.

        Example:
            >>> engine.add_key("monitor").token.kind
            'monitor'
        """
        return Issued(*self._context.access.issue(kind, expires_in_s=expires_in_s), None)

    def all_tokens(self) -> list[Token]:
        """List the keys, and every user's tokens, sessions and unused sign-in links.

        Returns:
            The tokens, without their secrets.

        Example:
            >>> [engine.add_key("operator").token] == engine.all_tokens()
            True
        """
        return self._context.access.tokens()

    def revoke(self, token_id: str, *, with_made: bool = False) -> list[Token]:
        """End any key or token at once, with its push subscriptions and unused sign-in links.

        Args:
            token_id: The `id` of a `Token`.
            with_made: Also revoke the tokens and sessions that it made.

        Returns:
            What it made that still works.

        Raises:
            NotFoundError: There is no such token.

        Example:
            >>> engine.revoke(engine.add_key("operator").token.id)
            []
        """
        return self._context.access.revoke(token_id, with_made=with_made)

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
        return self._context.database.revision()


def context_of(engine: Engine) -> Context:
    """For nextstop's own server, which works beside the operations."""
    return engine._context
