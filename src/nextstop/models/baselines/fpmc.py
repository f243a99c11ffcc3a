"""FPMC (Rendle et al. 2010): matrix factorisation plus a factorised Markov chain."""

from collections.abc import Sequence

from torch import nn

from nextstop.core.world import World
from nextstop.models.baselines.base import Baseline, BaselineConfig, Scorer, dot, table
from nextstop.models.query import Query


class FpmcNetwork(nn.Module):
    def __init__(self, users: int, places: int, size: int) -> None:
        super().__init__()
        self.user = table(users, size, 0.01)
        roles = "liked", "next", "last"
        self.place = nn.ModuleDict({role: table(places, size, 0.01) for role in roles})


class Fpmc(Baseline[FpmcNetwork]):
    config: BaselineConfig = BaselineConfig(loss="paper")

    def build(self) -> FpmcNetwork:
        return FpmcNetwork(len(self.users), len(self.places), self.config.size)

    def scorer(self, world: World, queries: Sequence[Query]) -> Scorer:
        basket, place = self.windows(world, queries, 1), self.network.place
        taste = dot(self.network.user(basket.user), place["liked"])
        move = dot(place["last"](basket.place[:, 0]), place["next"])
        return lambda candidates: taste(candidates) + move(candidates)
