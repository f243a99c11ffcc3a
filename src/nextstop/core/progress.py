"""How long work reports on itself. The library stays silent unless it is given a callback."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Any function that can be given as `progress`. It is called from time to time during long work.

Args:
    task: What is being done, in words to show to a person.
    done: How much of that task is done, in a unit of its own, such as bytes or users.
    total: How much there is to do in the same unit, or None if that is unknown.

Example:
    >>> tasks = []
    >>> report = engine.train("counting", progress=lambda task, done, total: tasks.append(task))
    >>> tasks[-1]
    'Comparing with other models'
"""


def silent(task: str, done: float, total: float | None) -> None:
    """The default: report nothing."""


on_compiling: list[Callable[[], None]] = []  # each is called once, if anything has to be compiled


def before_compiling() -> None:
    while on_compiling:
        on_compiling.pop()()
