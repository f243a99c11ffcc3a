"""An open engine's parts that remember things between operations."""

from pathlib import Path

from nextstop.engine.accounts.access import Access
from nextstop.engine.accounts.erasure import Erasures
from nextstop.engine.accounts.notifications import Notifications
from nextstop.engine.context import EngineContext
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.habits.queries import Habits
from nextstop.engine.history.days import Days
from nextstop.engine.history.travels import Travels
from nextstop.engine.ingest.upload_jobs import Jobs
from nextstop.engine.monitoring.report import Monitoring
from nextstop.engine.places.queries import Places


class Context(EngineContext):
    """What every operation's function is given, and what a server works on."""

    def __init__(self, home: Path, database_url: str | None) -> None:
        super().__init__(home, database_url)
        self.habits, self.days, self.places = Habits(self), Days(self), Places(self)
        self.travels = Travels(self, self.habits.timeline)
        self.access, self.notifications = Access(self.database), Notifications(self.database)
        self.jobs = Jobs(self.database, home / "uploads")
        self.monitoring = Monitoring(self, self.access)
        self.friend_views = FriendViews(self)
        self.erasures = Erasures(self, self._drop_copies)

    def close(self) -> None:
        self.erasures.close()
        super().close()

    def _drop_copies(self) -> None:
        self.habits.drop_memory()
        self.travels.drop_memory()
        self.friend_views.drop_memory()
        self.jobs.sweep()
