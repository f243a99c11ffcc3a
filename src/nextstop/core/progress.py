"""How long work reports on itself. The library stays silent unless it is given a callback."""

from collections.abc import Callable

# Called with what is being done, the work done so far, and the total where it is known.
Progress = Callable[[str, float, float | None], None]


def silent(task: str, done: float, total: float | None) -> None:
    """The default: report nothing."""
