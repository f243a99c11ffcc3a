"""From the network's logits to probabilities that come true as often as they say.

A few numbers for each kind of question are fitted on visits that nothing was trained on. They
also set the weight of JANICP's opinion, which would be overrated on visits that it has memorised.
"""

import math
from collections.abc import Sequence

import numpy as np

from nextstop.core.compiled import compiled_with_gil, subroutine
from nextstop.core.world import World
from nextstop.models.fusion.candidates import EDGE, TAIL
from nextstop.models.fusion.query_batch import RaggedArray
from nextstop.models.query import Board, Query

TERMS = ("network", "none", "janicp", "janicp_knows")
NEUTRAL = np.array([1.0, 0.0, 0.0, 0.0])
MIN_NONE = 0.002  # however regular someone has been, they may go somewhere else
FIRST_PAGE = 12  # so many of the best places all come from the head, which spares scoring the tail
STIFFNESS = 10.0  # pulls towards NEUTRAL, which matters only when there are few visits


def terms_of(logits: np.ndarray, none: float, janicp_share: np.ndarray | None) -> np.ndarray:
    """One query's terms: a row for each candidate, and a last one for "none of them"."""
    terms = np.zeros((len(logits) + 1, len(TERMS)))
    terms[:-1, 0], terms[-1, 0], terms[-1, 1] = logits, none, 1
    if janicp_share is not None:
        terms[:-1, 2:] = janicp_terms(janicp_share)
    return terms


def janicp_terms(share: np.ndarray) -> np.ndarray:
    return np.column_stack([np.log1p(share * 1000), share > 0])


def question_of(world: World, query: Query) -> Board:
    if query.at_s is not None:
        return "time-given"
    is_fresh = query.now_s == world.visits["time_s"][query.history[-1]]
    return "time-not-given" if is_fresh else "later"


@compiled_with_gil
def probabilities(
    logits: np.ndarray,
    nones: np.ndarray,
    opinion: np.ndarray,
    mixes: np.ndarray,
    candidates: RaggedArray,
    tail_priors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate; and for each query its first page, best first and padded with -1.

    `nones` are the logits of "none of them". `opinion` is what JANICP adds, or else empty.
    """
    values, pages = np.empty(len(logits)), np.full((len(nones), FIRST_PAGE), -1, np.int64)
    for i in range(len(nones)):
        start, end = candidates.bounds[i], candidates.bounds[i + 1]
        for j in range(start, end):
            values[j] = logits[j] * mixes[i, 0] + (opinion[j] if len(opinion) else 0.0)
        none = nones[i] * mixes[i, 0] + mixes[i, 1]
        _normalise(values[start:end], none, candidates.items[start:end], tail_priors[i])
        _lead_with_head(values, candidates.items, start, end, pages[i])
    return values, pages


@subroutine
def _normalise(values: np.ndarray, none: float, candidates: np.ndarray, tail_prior: float) -> None:
    """From logits to probabilities, in place.

    The tail's odds are estimated from the edge of the head, so that no probability depends on which
    further places were scored.
    """
    peak = none
    for i in range(len(candidates)):
        peak = peak if candidates[i].standing == TAIL else max(peak, values[i])
    head = edge = edge_prior = tail = extra = 0.0
    for i in range(len(candidates)):
        values[i] = odds = math.exp(min(values[i] - peak, 50))
        if candidates[i].is_extra:
            extra += odds
        elif candidates[i].standing == TAIL:
            tail += odds
        else:
            head += odds
        if candidates[i].standing == EDGE:
            edge, edge_prior = edge + odds, edge_prior + candidates[i].prior
    expected = tail_prior * (edge / edge_prior if edge_prior else head)
    none = max(math.exp(none - peak), MIN_NONE * head)
    # The further places share what the head leaves, so that all sum to less than 1.
    left = none + expected
    tail_scale = min(1.0, (left - none / 2) / tail) if tail else 1.0
    spare = left - tail * tail_scale
    for i in range(len(candidates)):
        if candidates[i].is_extra:
            values[i] *= spare / (spare + extra)
        elif candidates[i].standing == TAIL:
            values[i] *= tail_scale
        values[i] /= head + left


@subroutine
def _lead_with_head(
    values: np.ndarray, candidates: np.ndarray, start: int, end: int, page: np.ndarray
) -> None:
    """Fill the page from the head, and put any of the tail that would be on it just after it."""
    size = 0
    for i in range(start, end):
        if candidates[i].standing == TAIL:
            continue
        at, size = size, min(size + 1, len(page))
        while at and (values[page[at - 1]], candidates[i].place) < (
            values[i],
            candidates[page[at - 1]].place,
        ):
            at -= 1
            if at + 1 < len(page):
                page[at + 1] = page[at]
        if at < len(page):
            page[at] = i
    least = values[page[size - 1]] if size else 1.0
    for i in range(start, end):
        if candidates[i].standing == TAIL and not candidates[i].is_extra and values[i] >= least:
            values[i] = least * (1 - 1e-3 * least / values[i])


def fit_mix(examples: Sequence[np.ndarray], targets: Sequence[int]) -> np.ndarray:
    """The likeliest weights of the terms. A target of -1 is "none of them"."""
    from scipy.optimize import minimize

    if not examples:
        return NEUTRAL
    terms = np.vstack(examples)
    sizes = [len(example) for example in examples]
    starts = np.cumsum(sizes) - sizes
    right = np.sum([e[target] for e, target in zip(examples, targets, strict=True)], axis=0)

    def loss(mix: np.ndarray) -> tuple[float, np.ndarray]:
        logits = terms @ mix
        peaks = np.maximum.reduceat(logits, starts)
        odds = np.exp(logits - np.repeat(peaks, sizes))
        totals = np.add.reduceat(odds, starts)
        pull = mix - NEUTRAL
        value = (np.log(totals) + peaks).sum() - right @ mix + STIFFNESS * pull @ pull
        return value, (odds / np.repeat(totals, sizes)) @ terms - right + 2 * STIFFNESS * pull

    return np.asarray(minimize(loss, NEUTRAL, jac=True, method="L-BFGS-B").x)
