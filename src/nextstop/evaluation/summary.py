"""From the ranks of targets to the published measures, with intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nextstop.models.metrics import Outcomes

CUTOFFS = (1, 5, 10, 20)
RESAMPLES = 1000


def measures(ranks: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure for each target. With one right answer, Acc@k is also Recall@k."""
    return {
        **{f"acc@{k}": (ranks <= k) * 1.0 for k in CUTOFFS},
        **{f"precision@{k}": (ranks <= k) / k for k in CUTOFFS},
        **{f"ndcg@{k}": (ranks <= k) / np.log2(ranks + 1) for k in CUTOFFS[1:]},
        "mrr": 1 / ranks,
        "candidate_recall": np.isfinite(ranks) * 1.0,
    }


def summarise(ranks: np.ndarray, users: np.ndarray, is_new: np.ndarray) -> dict[str, Any]:
    """`ranks` is [seeds, targets]. Figures are means over both."""
    return {
        **_figures(ranks, users),
        "new": _figures(ranks[:, is_new], users[is_new]),
        "revisit": _figures(ranks[:, ~is_new], users[~is_new]),
    }


def calibration_error(runs: Sequence[Outcomes]) -> float | None:
    """How far the first place's probability is from its hit rate, over ten equal-width bins."""
    errors = []
    for ranks, top_probability in runs:
        given = ~np.isnan(top_probability)
        if not given.any():
            return None
        bins = np.minimum(top_probability[given] * 10, 9).astype(int)
        gaps = np.bincount(bins, top_probability[given] - (ranks[given] == 1))
        errors.append(np.abs(gaps).sum() / given.sum())
    return float(np.mean(errors))


def chance_calibration_error(runs: Sequence[Outcomes]) -> float | None:
    """The error that perfect probabilities would show on this many targets, by chance alone."""
    rng = np.random.default_rng(0)
    return calibration_error(
        [Outcomes(1 + (rng.random(len(p)) >= p), p) for _, p in runs for _ in range(100)]
    )


def intervals(values: np.ndarray, users: np.ndarray) -> np.ndarray:
    """95% bootstrap intervals, [measures, 2], of the means of `values`, [measures, targets].

    Users are resampled whole, because one person's targets are far from independent.
    """
    _, which, counts = np.unique(users, return_inverse=True, return_counts=True)
    sums = np.array([np.bincount(which, row) for row in values])
    rng = np.random.default_rng(0)
    means = []
    for _ in range(RESAMPLES):
        drawn = np.bincount(rng.integers(len(counts), size=len(counts)), minlength=len(counts))
        means.append(sums @ drawn / (counts @ drawn))
    return np.percentile(means, [2.5, 97.5], axis=0).T


def _figures(ranks: np.ndarray, users: np.ndarray) -> dict[str, Any]:
    if not len(users):
        return {"targets": 0}
    each = {name: values.mean(0) for name, values in measures(ranks).items()}
    bounds = intervals(np.array(list(each.values())), users)
    return {
        "targets": len(users),
        **{name: float(values.mean()) for name, values in each.items()},
        "intervals": dict(zip(each, bounds.tolist(), strict=True)),
    }
