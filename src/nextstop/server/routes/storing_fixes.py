"""Storing the points that trackers and apps send."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nextstop.core.errors import TooManyDevicesError
from nextstop.core.limits import MAX_DEVICES
from nextstop.core.records.accounts import Token
from nextstop.engine.history.evidence import Counts
from nextstop.formats import RawFix
from nextstop.formats.skip_reasons import NOT_A_LOCATION
from nextstop.server.service import Service


@dataclass(frozen=True)
class Stored:
    added: int
    duplicate: int
    skipped: int


def store_fixes(
    service: Service,
    user: str,
    token: Token,
    points: Sequence[RawFix | str],
    is_tracker: bool = False,
) -> Stored:
    """Returns once they are committed. A string stands for a point that cannot be used."""
    usable = [point for point in points if isinstance(point, RawFix)]
    if token.kind == "device" and token.label:
        usable = [fix._replace(device=token.label) for fix in usable]
    lost = Counter(x for x in points if isinstance(x, str) and x != NOT_A_LOCATION)
    history, counts, problem = service.engine.history, Counts(), None
    try:
        if usable or not lost:  # a device that sends nothing readable has not reported
            counts = history.add_fixes(user, usable, token.id)
    except TooManyDevicesError:
        if not is_tracker and token.kind != "device":
            raise
        # A phone cannot mend this, and its points matter more than its name.
        counts = history.add_fixes(user, [fix._replace(device="") for fix in usable], token.id)
        problem = f"Points were stored under no device name: a user can have {MAX_DEVICES} devices."
    if lost and is_tracker:
        service.metrics.unreadable_reports.inc()
    if lost := lost + counts.skipped:
        what = (
            "A report was"
            if len(points) == 1
            else f"{lost.total():,} of {len(points):,} points were"
        )
        problem = f"{what} dropped: {lost.most_common(1)[0][0]}."
    if problem:
        service.engine.access.note_problem(token.id, problem)
    stored = Stored(counts.added, counts.duplicate, len(points) - counts.added - counts.duplicate)
    for outcome, count in vars(stored).items():
        service.metrics.fixes.labels(outcome).inc(count)
    return stored
