"""Counts by the hour, and the figures of a span of time that follow from them."""

import math
from collections import Counter
from datetime import UTC, datetime

from nextstop.core.local_time import HOUR_S
from nextstop.core.records.monitoring import Figures, HitRate, Share
from nextstop.engine.monitoring.live_scoring import CUTOFFS, LISTS, OUTCOMES

Z = 1.96
REFUSED_PUSHES = "blocked", "failed"


def figures_of(hour: int, counts: Counter[str]) -> Figures:
    """A count's name is a metric's, and then the values of its labels, with slashes between."""

    def total(metric: str, *last_labels: str) -> int:
        parts = ((name.split("/"), count) for name, count in counts.items())
        return sum(n for x, n in parts if x[0] == metric and x[-1] in (last_labels or x))

    scored = counts["sampled_visits/scored"]
    return Figures(
        start=datetime.fromtimestamp(hour * HOUR_S, UTC),
        hit_rates=[
            HitRate(k, *(share(counts[f"live_hits/{x}/{k}"], scored) for x in LISTS))
            for k in (CUTOFFS if scored else ())
        ],
        scored=scored,
        unscored={x: counts[f"sampled_visits/{x}"] for x in OUTCOMES if x != "scored"},
        visits=total("visits", "added"),
        fixes=total("fixes", "added"),
        answers=total("answers"),
        empty_answers=total("empty_answers"),
        new_user_fallbacks=total("fallbacks", "new_user"),
        failure_fallbacks=total("fallbacks", "model_failed"),
        unreadable_reports=total("bad_reports"),
        sent_pushes=total("pushes", "sent"),
        refused_pushes=total("pushes", *REFUSED_PUSHES),
        server_errors=total("server_errors"),
        background_faults=total("background_faults"),
    )


def share(hits: int, trials: int) -> Share:
    middle = (hits + Z**2 / 2) / (trials + Z**2)
    half = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return Share(hits / trials, max(middle - half, 0), min(middle + half, 1))
