"""What a model is asked, and what it answers."""

from typing import Literal, NamedTuple

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.world import World

ANY_ROW = 2**31 - 1
NO_PLACES = np.zeros(0, np.int32)

Board = Literal["time-not-given", "time-given", "later"]
BOARDS: tuple[Board, ...] = ("time-not-given", "time-given", "later")


class Query(NamedTuple):
    """Where will this user go next, given all that is known at `now_s`?

    Attributes:
        user: The user's row in `world.users`, or -1 for someone the world has never seen.
        now_s: The moment of asking, in seconds since 1970 UTC.
        history: The rows in `world.visits` of the user's visits so far, oldest first. It can be
            empty.
        before_row: A visit at exactly `now_s` is known only if its row is below this. Pass it to
            an index's `until` along with `now_s`.
        at_s: When the next visit will happen, in seconds since 1970 UTC, if the caller says.
        near: Where the user is, as latitude and longitude in degrees, if the caller says.
        extra: Rows of places that the caller wants scored, besides the model's own candidates.
        seen: Rows of places that the user has just looked at, if the caller says.
    """

    user: int
    now_s: int
    history: np.ndarray
    before_row: int = ANY_ROW
    at_s: int | None = None
    near: Position | None = None
    extra: np.ndarray = NO_PLACES
    seen: np.ndarray = NO_PLACES

    def position(self, world: World) -> Position | None:
        """Find where the user is: at `near`, or else at their last visit.

        Args:
            world: The world that the query is about.

        Returns:
            Latitude and longitude in degrees, or None with neither `near` nor any visit.
        """
        if self.near is not None or not len(self.history):
            return self.near
        return world.places.position(world.visits["place"].item(self.history[-1]))


class Scores(NamedTuple):
    """Distinct candidate places in any order. A higher value is a likelier place.

    Attributes:
        places: Rows of `world.places`, as integers.
        values: A score for each place. In an evaluation, a tie counts against the right place.
        are_probabilities: Whether each value is the chance, from 0 to 1, that the next visit is
            there. If so, an evaluation measures their calibration.

    Example:
        >>> import numpy as np
        >>> from nextstop.models.query import Scores
        >>> scores = Scores(np.array([7, 2, 5]), np.array([0.1, 0.6, 0.3]))
        >>> scores.take(np.argsort(-scores.values)[:2]).places.tolist()
        [2, 5]
    """

    places: np.ndarray
    values: np.ndarray
    are_probabilities: bool = False

    def take(self, which: np.ndarray | slice) -> "Scores":
        """Select some of the candidates.

        Args:
            which: Positions in `places`, a slice of them, or a boolean for each.

        Returns:
            Those places with their values.
        """
        return Scores(self.places[which], self.values[which], self.are_probabilities)


def query_at(
    world: World,
    user: int,
    now_s: int,
    *,
    at_s: int | None = None,
    near: Position | None = None,
) -> Query:
    """Make a query that carries the user's history up to a moment.

    Args:
        world: Where the history is read.
        user: The user's row in `world.users`, or -1 for someone unknown.
        now_s: The moment of asking, in seconds since 1970 UTC. Visits at that second are known.
        at_s: When the next visit will happen, in seconds since 1970 UTC.
        near: Where the user is, as latitude and longitude in degrees.

    Returns:
        The query.
    """
    known = NO_PLACES if user < 0 else world.by_user.until(world.visits, user, now_s, ANY_ROW)
    return Query(user, now_s, known, ANY_ROW, at_s, near)


def queries_before(world: World, targets: np.ndarray, board: Board, seed: int = 0) -> list[Query]:
    """Make the queries whose right answers are the target visits, which they cannot see.

    Args:
        world: Where the visits are read.
        targets: Rows of `world.visits`, such as `TrainingData.valid`.
        board: When to ask. `"time-not-given"` asks at the user's previous visit, `"later"` at a
            random moment between the two, and `"time-given"` at the target, with `at_s` set.
        seed: The seed for the moments of `"later"`.

    Returns:
        A query for each target, in the same order.
    """
    visits = world.visits[targets]
    then_s = visits["time_s"]
    last_s = np.where(visits["previous"] >= 0, world.visits["time_s"][visits["previous"]], then_s)
    if board == "later":
        share = np.random.default_rng(seed).random(len(targets))
        now_s = last_s + (share * (then_s - last_s)).astype(np.int64)
    else:
        now_s = then_s if board == "time-given" else last_s
    before_row = np.where(now_s == then_s, targets, ANY_ROW)
    users, now_s, before_row = np.array([visits["user"], now_s, before_row], np.int64)
    histories = world.by_user.each_until(world.visits, users, now_s, before_row)
    at_s = now_s.tolist() if board == "time-given" else [None] * len(targets)
    return list(map(Query, users.tolist(), now_s.tolist(), histories, before_row.tolist(), at_s))
