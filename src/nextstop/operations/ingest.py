"""Importing files, and following and undoing imports."""

import os
from collections.abc import Iterable
from typing import Any

from nextstop.core.errors import ForbiddenError
from nextstop.core.progress import Progress, silent
from nextstop.core.records.ingest import Import, ImportReport, Job, Towns, UndoneImport
from nextstop.operations.arguments import (
    Flag,
    Id,
    Near,
)
from nextstop.operations.table import Door, Route, UserDoor, operation, own, shared

PathLike = str | os.PathLike[str]


class ImportOperations(Door):
    def import_file(self, path: PathLike, **options: Any) -> ImportReport:
        """Import check-ins, places, GPS, saved places or friendships, in any known format.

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
        raise NotImplementedError

    @operation(
        "user",
        "reads",
        Route("GET ~/imports", "list_own_imports"),
        Route("GET /v1/imports", "list_imports", fixed={"user": None}, role="operator"),
    )
    def imports(self, user: Id | None = None) -> list[Import]:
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
        return self._ask(ImportOperations.imports, locals())

    @operation(
        "user", "once", Route("DELETE /v1/imports/{job_id}", renamed={"import_id": "job_id"})
    )
    def undo_import(self, import_id: Id) -> UndoneImport:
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
        return self._ask(ImportOperations.undo_import, locals())

    @operation(
        "user",
        "reads",
        Route("GET ~/uploads", "list_own_uploads"),
        Route(
            "GET /v1/uploads",
            "list_uploads",
            fixed={"user": None, "with_ended": False},
            role="operator",
        ),
    )
    def uploads(self, user: Id | None = None, *, with_ended: Flag = False) -> list[Job]:
        """List the uploads and fetches that a server is still receiving, queueing or running.

        Args:
            user: Give only this user's.
            with_ended: For one user, also give those that ended within a day.

        Returns:
            The jobs, oldest first.

        Example:
            >>> engine.uploads()
            []
        """
        return self._ask(ImportOperations.uploads, locals())

    @operation("user", "reads", Route("GET /v1/imports/{job_id}", "get_import"))
    def upload(self, job_id: Id) -> Job:
        """Say how far an upload or a fetch has come.

        Args:
            job_id: The `id` of a `Job`.

        Returns:
            The job as it is now.

        Raises:
            NotFoundError: There is no such job, or it ended over a week ago.

        Example:
            >>> [engine.upload(job.id).state for job in engine.uploads()]
            []
        """
        return self._ask(ImportOperations.upload, locals())

    @operation("user", "reads", Route("POST ~/towns", "list_towns"))
    def towns(self, user: Id, near: Near | None = None) -> Towns:
        """Give the coarse boxes whose places a user can fetch. Asking sends nothing to Overpass.

        Args:
            user: The user's id.
            near: A latitude and a longitude. Without it, the user's visits decide.

        Returns:
            Up to five boxes, and the host that would see one.

        Example:
            >>> str(engine.towns("ann", near=(48.21, 16.37)).items[0].box)
            '48.1,16.2,48.3,16.6'
        """
        return self._ask(ImportOperations.towns, locals())

    def fetch_places(
        self,
        box: Iterable[float],
        user: str | None = None,
        *,
        overpass: str | None = None,
        progress: Progress = silent,
    ) -> ImportReport:
        """Fetch the places in a box from OpenStreetMap, as an import that can be undone.

        Args:
            box: South, west, north and east, in degrees. For a user, a box that `towns` gave.
            user: Whose places they are. With none, they are for everyone.
            overpass: The URL of an Overpass server. The default is `NEXTSTOP_OVERPASS`. Over HTTP,
                the server's own choice is used.
            progress: Told how the work is going. See `Progress`.

        Returns:
            What became of the places.

        Example:
            >>> engine.fetch_places((48.2, 16.3, 48.3, 16.4))
            Traceback (most recent call last):
            nextstop.core.errors.InputError: overpass must be the URL of an Overpass server.
        """
        raise NotImplementedError


class OwnImport(UserDoor):
    imports = shared(ImportOperations.imports)
    undo_import = shared(ImportOperations.undo_import)
    uploads = shared(ImportOperations.uploads)
    upload = shared(ImportOperations.upload)
    towns = own(ImportOperations.towns)

    def import_file(self, path: PathLike, **options: Any) -> ImportReport:
        """Import the user's own history or saved places, with the options that an upload has."""
        if others := sorted(options.keys() - {"device", "timezone", "date_order", "encoding"}):
            raise ForbiddenError(f"A user's import cannot set {others[0]}.")
        return self._door.import_file(path, user=self.user, **options)  # type: ignore[no-any-return]

    def fetch_places(self, box: Iterable[float]) -> ImportReport:
        """Fetch the places in a box that `towns` gave. They are the user's alone."""
        return self._door.fetch_places(box, self.user)  # type: ignore[no-any-return]
