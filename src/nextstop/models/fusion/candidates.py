"""Pools the sources' offers into each query's candidates."""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import allocating_subroutine, prefetch, subroutine
from nextstop.core.crowd import has_crowd
from nextstop.models.fusion import sources
from nextstop.models.fusion.kernels import part
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray
from nextstop.models.kernels import Record, apart_km

CANDIDATE = np.dtype(
    [
        ("place", "i4"),
        ("prior", "f4"),  # a rough chance of being next, from the sources alone
        ("kept", "f4"),  # the chance that sampling kept it
        ("standing", "i1"),  # one of those below
        ("is_extra", "?"),  # there only because the caller asked
    ],
    align=True,
)
# The head is the user's own places and the likeliest new ones, and its last few are its edge. It
# nearly always holds the first page, and the edge tells how likely the far longer tail can be.
HEAD, EDGE, TAIL = range(3)
NEW_IN_HEAD, IN_EDGE = 44, 24
SOURCES = len(sources.NAMES)
MAX_POOL = SOURCES * sources.MAX_OFFERS
NEW_SHARE = 0.25  # of the prior
MIN_SHARE_OF_NEW = 1 / 1200


class Sampling(NamedTuple):
    """For training, which needs only a few of each query's candidates besides its target.

    Each is kept by a draw of its own, the likelier ones more often. Dividing by that chance in
    the softmax makes the loss aim at the same probabilities as with all of them.
    """

    targets: np.ndarray
    only_new: np.ndarray
    draws: np.ndarray  # uniform random numbers


NO_SAMPLING = Sampling(np.zeros(0, np.int32), np.zeros(0, bool), np.zeros(0))


class Pool(NamedTuple):
    """Working space for one query at a time."""

    slot_of: np.ndarray  # by place: its slot plus one, or 0
    places: np.ndarray
    votes: np.ndarray  # [slot, source]
    is_shared: np.ndarray  # by slot: what `has_crowd` says of it
    offered: np.ndarray
    weights: np.ndarray
    likeness: np.ndarray  # by user
    peers: np.ndarray


@allocating_subroutine
def candidates_for(
    batch: QueryBatch, sampling: Sampling, head_only: bool
) -> tuple[RaggedArray, np.ndarray, np.ndarray]:
    """Each query's candidates, each candidate's votes from each source, and each tail's prior."""
    size = MAX_POOL + len(batch.extra.items)
    pool = Pool(
        np.zeros(len(batch.places), np.int32),
        np.empty(size, np.int32),
        np.empty((size, SOURCES), np.float32),
        np.empty(size, np.bool_),
        np.empty(sources.MAX_OFFERS, np.int32),
        np.empty(sources.MAX_OFFERS),
        np.zeros(len(batch.crowd.by_user.spans), np.float32),
        np.empty(sources.MAX_OFFERS, np.int32),
    )
    most = len(batch.history.items) + len(batch.nearest.items) + len(batch.extra.items)
    most += len(batch.queries) * round(1 / MIN_SHARE_OF_NEW)
    chosen, votes = np.empty(most, CANDIDATE), np.empty((most, SOURCES), np.float32)
    bounds = np.zeros(len(batch.queries) + 1, np.int64)
    tails = _choose(batch, sampling, head_only, pool, RaggedArray(chosen, bounds), votes)
    return RaggedArray(chosen[: bounds[-1]], bounds), votes[: bounds[-1]], tails


@allocating_subroutine
def _choose(
    batch: QueryBatch,
    sampling: Sampling,
    head_only: bool,
    pool: Pool,
    out: RaggedArray,
    votes: np.ndarray,
) -> np.ndarray:
    found, tails = 0, np.zeros(len(batch.queries))
    appeal = np.empty(len(pool.places), np.float32)
    for i in range(len(batch.queries)):
        known, size = _gather(
            batch, batch.queries[i], part(batch.history, i), part(batch.nearest, i), pool
        )
        total = 1e-9
        for slot in range(known, size):
            place, cast = batch.places[pool.places[slot]], pool.votes
            crowd = cast[slot, sources.SIMILAR_PLACES] + cast[slot, sources.SIMILAR_USERS]
            crowd += cast[slot, sources.TRENDING] + cast[slot, sources.BEFORE_LAST] / 2
            reach = 0.02 + 2 / (1 + apart_km(place, batch.queries[i]) / 4)
            local = cast[slot, sources.NEARBY] + cast[slot, sources.AFTER_LAST]
            appeal[slot] = 0 if place.private else crowd * reach + local
            total += appeal[slot]
        new = appeal[known : known if len(sampling.targets) else size]
        in_head, above_edge = _least_of(new, NEW_IN_HEAD), _least_of(new, NEW_IN_HEAD - IN_EDGE)
        for slot in range(size):
            is_new = slot >= known
            share = appeal[slot] / total if is_new else pool.votes[slot, sources.OWN]
            place = pool.places[slot]
            if is_new and share < MIN_SHARE_OF_NEW and pool.votes[slot, sources.NEARBY] == 0:
                pool.slot_of[place] = 0
                continue
            kept, standing = 1.0, HEAD
            if is_new and appeal[slot] < above_edge:
                standing = TAIL if appeal[slot] < in_head else EDGE
            if standing == TAIL:
                tails[i] += share * NEW_SHARE
                if head_only:
                    continue
            if len(sampling.targets):
                if sampling.only_new[i]:
                    kept = min(1.0, 0.04 + 20 * share) if is_new else 0.0
                else:
                    kept = min(1.0, 0.015 + 4 * share if is_new else 0.06 + 30 * share)
                draw = sampling.draws[(i * 7919 + slot) % len(sampling.draws)]
                if draw >= kept and place != sampling.targets[i]:
                    continue
            candidate = out.items[found]
            candidate.place, candidate.kept, candidate.is_extra = place, kept, False
            candidate.standing = standing
            candidate.prior = share * (NEW_SHARE if is_new else 1 - NEW_SHARE)
            for source in range(SOURCES):
                votes[found, source] = pool.votes[slot, source]
            found += 1
        for place in part(batch.extra, i):
            if pool.slot_of[place] == 0:
                candidate = out.items[found]
                candidate.place, candidate.kept, candidate.is_extra = place, 1, True
                candidate.prior, candidate.standing = NEW_SHARE * MIN_SHARE_OF_NEW / 2, TAIL
                for source in range(SOURCES):
                    votes[found, source] = 0
                found += 1
        for slot in range(size):
            pool.slot_of[pool.places[slot]] = 0
        out.bounds[i + 1] = found
    return tails


@subroutine
def _least_of(values: np.ndarray, count: int) -> float:
    """A value that about `count` of them reach. They are from 0 to 10, and mostly tiny."""
    low, high = 1e-9, 10.0
    for _ in range(10 if len(values) > count else 0):
        middle, reached = math.sqrt(low * high), 0
        for j in range(len(values)):
            reached += values[j] >= middle
        if reached >= count:
            low = middle
        else:
            high = middle
    return low if len(values) > count else 0.0


@subroutine
def _gather(
    batch: QueryBatch, query: Record, history: np.ndarray, nearest: np.ndarray, pool: Pool
) -> tuple[int, int]:
    """Fill the pool, the user's own places first. Returns their number and the pool's size."""
    places, weights = pool.offered, pool.weights
    last = batch.visits[history[-1]].place
    count = sources.own(batch, history, places, weights)
    size = known = _merge(batch, query, pool, 0, sources.OWN, count)
    count = sources.nearby(batch, query, nearest, places, weights)
    size = _merge(batch, query, pool, size, sources.NEARBY, count)
    for source in (sources.AFTER_LAST, sources.BEFORE_LAST):
        if has_crowd(batch.crowd, last, query.user, query.crowd_rows):
            count = sources.linked(
                batch, query, last, source == sources.AFTER_LAST, places, weights
            )
            size = _merge(batch, query, pool, size, source, count)
    count = sources.trending(batch, query, places, weights)
    size = _merge(batch, query, pool, size, sources.TRENDING, count)
    seeds = pool.places[: min(known, sources.SEED_PLACES)]
    count, met = sources.similar_places(
        batch, query, seeds, places, weights, pool.likeness, pool.peers
    )
    size = _merge(batch, query, pool, size, sources.SIMILAR_PLACES, count)
    count = sources.similar_users(batch, query, pool.peers[:met], pool.likeness, places, weights)
    size = _merge(batch, query, pool, size, sources.SIMILAR_USERS, count)
    return known, size


@subroutine
def _merge(batch: QueryBatch, query: Record, pool: Pool, size: int, source: int, count: int) -> int:
    """Add a source's offers, the last first, so that the user's latest places lead.

    The crowd's offers count only for places that have a crowd.
    """
    slot_of, votes, offered, weights = pool.slot_of, pool.votes, pool.offered, pool.weights
    crowd, is_shared, is_from_crowd = batch.crowd, pool.is_shared, source > sources.NEARBY
    for j in range(count):
        prefetch(crowd.by_place.spans, offered[j])
    for j in range(count - 1, -1, -1):
        place = offered[j]
        slot = slot_of[place] - 1
        if slot < 0:
            is_shared[size] = has_crowd(crowd, place, query.user, query.crowd_rows)
            if is_from_crowd and not is_shared[size]:
                continue
            prefetch(batch.places, place)
            slot, pool.places[size], slot_of[place] = size, place, size + 1
            size += 1
            for k in range(SOURCES):
                votes[slot, k] = 0
        if is_shared[slot] or not is_from_crowd:
            votes[slot, source] += weights[j]
    return size
