"""The protocol that every model follows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from nextstop.core.progress import Progress, silent
from nextstop.core.workers.parallel import Workers
from nextstop.core.world import World
from nextstop.models.neural.process_group import SINGLE_PROCESS, ProcessGroup
from nextstop.models.query import Query, Scores

# What a model has learnt: facts that JSON can hold, and named arrays.
State = tuple[dict[str, Any], dict[str, np.ndarray]]


class Config(BaseModel):
    """A model's settings. Subclass it, and declare each setting as a Pydantic field with a default.

    Values from `--set`, `--config` and `settings=` are converted and checked against the fields.
    Unknown keys, infinities and NaN are refused, and an instance cannot be changed.

    Example:
        >>> from nextstop.models.base import Config
        >>> class RecentConfig(Config):
        ...     visits: int = 20
        >>> RecentConfig(visits="5").visits
        5
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class TrainingData:
    """What a model learns from.

    Attributes:
        world: The users, places and visits. It holds the held-out visits as well as those to fit.
            In an evaluation of a model that is not built in, it lacks the part that is scored.
        train: The rows in `world.visits` of the visits to fit, in time order.
        valid: The rows of up to 4,000 held-out visits, in time order, on which to make choices
            such as when to stop. Each follows another visit by its user. It can be empty.
        seed: The seed for everything random, so that a fit can be repeated.
        progress: Call it with the name of a step, how much is done, and the total or None.
        workers: Where to run work that splits into parts. None means in this process.
        group: The processes that train together under `torchrun`. By default, just this one.
    """

    world: World
    train: np.ndarray
    valid: np.ndarray
    seed: int = 0
    progress: Progress = silent
    workers: Workers = None
    group: ProcessGroup = SINGLE_PROCESS


class Model(ABC):
    """Scores places for queries. A model that learns nothing needs only `score`.

    A model is made with no arguments, and is given its settings after `__init__` has run. Store
    what it learns by the ids of users and places, since their rows differ between processes. The
    world grows between calls, so do not keep its arrays or the rows of its visits.

    Attributes:
        uses_target_time: Whether the model reads `Query.at_s`. Results mark those that do.
        reads_only_crowd: Whether it knows other people through nothing but `World.crowd`. If not,
            a served answer ignores its scores for the places that the user has not visited and
            that fewer than three others have. They take the ranks that `counting` gives them.
        discovers: Whether it ranks new places for `discover`, and not the next visit. Training it
            then replaces the built-in guide, and leaves the model behind `recommend` as it is.
        config: The settings. A subclass gives the defaults, as an instance of its own `Config`.
        remark: A sentence about the last fit, which `train` shows to the user.

    Example:
        >>> import numpy as np
        >>> from nextstop.models.base import Model
        >>> from nextstop.models.query import Scores
        >>> class MostVisited(Model):
        ...     def score(self, world, queries):
        ...         visited = (world.visits["place"][query.history] for query in queries)
        ...         return [Scores(*np.unique(places, return_counts=True)) for places in visited]
        >>> results = nextstop.evaluate("checkins.csv", models=[MostVisited])
        >>> results["MostVisited"]["new"]["mrr"]  # it never offers a new place
        0.0
    """

    uses_target_time: ClassVar[bool] = False
    reads_only_crowd: ClassVar[bool] = False
    discovers: ClassVar[bool] = False
    config: Config = Config()
    remark = ""

    def fit(self, data: TrainingData) -> None:  # noqa: B027 (optional)
        """Learn from the visits in `data.train`, and make any choices on `data.valid`.

        Args:
            data: The world, and which of its visits to use for what.

        Raises:
            ModelError: Raise it if the data is not enough to learn from. The user sees its message.
        """

    def catch_up(self, data: TrainingData, recent: np.ndarray) -> None:  # noqa: B027 (optional)
        """After `fit`, with all choices made, learn from the visits that were held out.

        Args:
            data: What `fit` was given.
            recent: The rows in `data.world.visits` of all the held-out visits, in time order.
        """

    @abstractmethod
    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        """Score candidates for each query, from what is known at its moment and nothing later.

        Privacy and the caller's filters are applied afterwards.

        Args:
            world: The users, places and visits. While training or serving, it can hold visits
                later than a query's `now_s`, which must not be used.
            queries: One or more queries that `can_answer` has accepted.

        Returns:
            One `Scores` for each query, in the same order. Its places should include the query's
            `extra`. A place that is left out cannot be recommended.
        """

    def best_few(self, world: World, query: Query) -> Scores | None:
        """Score just the best few places, if that is quicker. `score` is asked only for more.

        Args:
            world: As for `score`.
            query: One that `can_answer` has accepted, with no `extra`.

        Returns:
            Places that rank above all others, with the values that `score` gives them. None, the
            default, means that the model has no such short cut. It is asked only if the model
            `reads_only_crowd`.
        """
        return None

    def best_few_of_each(self, world: World, queries: Sequence[Query]) -> Iterator[Scores | None]:
        """Do `best_few` for a batch of questions. By default it takes them one by one.

        Args:
            world: As for `score`.
            queries: Each as for `best_few`.

        Returns:
            What `best_few` would give for each, in order.
        """
        return (self.best_few(world, query) for query in queries)

    def can_answer(self, world: World, query: Query) -> bool:
        """Say whether `score` can answer a query. By default it can answer any.

        Args:
            world: As for `score`.
            query: The query, which may be for a user with no visits or one that `fit` never saw.

        Returns:
            False to hand the query to `counting`.
        """
        return True

    def unknown_places(self, world: World, places: np.ndarray) -> np.ndarray | None:
        """Say which places the model cannot score. Each takes the rank that `counting` gives it.

        Args:
            world: As for `score`.
            places: Rows of `world.places`. It can be empty.

        Returns:
            A boolean for each place, true if it is unknown. None means that the model can score
            any place, which is the default.
        """
        return None

    def prepare(self, world: World, queries: Sequence[Query]) -> None:  # noqa: B027 (optional)
        """Compute ahead whatever will make these users' next answers quicker.

        `score` must give the same answers whether or not this was called.

        Args:
            world: As for `score`.
            queries: Queries like those that are expected soon.
        """

    def keep_only(self, world: World) -> None:  # noqa: B027 (optional)
        """Erase whatever is held about users and places that the world no longer has.

        It is called after a user is erased, and the model is then stored again.

        Args:
            world: What remains. Look ids up in `world.users` and `world.places.ids`.
        """

    def state(self) -> State:
        """Give what was learnt, to be stored. The settings are stored separately.

        Returns:
            A dict that JSON can hold, and a dict of named numeric arrays.
        """
        return {}, {}

    def restore(self, state: State) -> None:  # noqa: B027 (optional)
        """Take back what was learnt, in place of `fit`. The settings have already been set.

        Args:
            state: What `state` returned, after a trip through JSON: keys have become strings, and
                tuples have become lists.
        """
