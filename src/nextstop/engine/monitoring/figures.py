"""Counts by the hour, and the figures of a span of time that follow from them."""

import math
from collections import Counter
from datetime import UTC, datetime

from nextstop.core.local_time import HOUR_S
from nextstop.core.records.monitoring import Figures, GuideHitRate, HitRate, Share
from nextstop.engine.monitoring.live_scoring import CUTOFFS, GUIDE_LISTS, LISTS, OUTCOMES, Rankers

Z = 1.96
REFUSED_PUSHES = "blocked", "failed"


def figures_of(hour: int, stored: Counter[str], in_use: Rankers) -> Figures:
    """A count's name is a metric's, and then the values of its labels, with slashes between.

    A score's name ends in `@` and the model that earned it.
    """
    counts, replaced = Counter[str](), Counter[str]()
    for full_name, count in stored.items():
        name = full_name.partition("@")[0]
        (counts if full_name == in_use.credited(name) else replaced)[name] += count

    def total(metric: str, *last_labels: str) -> int:
        parts = ((name.split("/"), count) for name, count in counts.items())
        return sum(n for x, n in parts if x[0] == metric and x[-1] in (last_labels or x))

    first_visits = counts["guide_visits/scored"]
    return Figures(
        start=datetime.fromtimestamp(hour * HOUR_S, UTC),
        hit_rates=_hit_rates(counts),
        scored=counts["sampled_visits/scored"],
        unscored={x: counts[f"sampled_visits/{x}"] for x in OUTCOMES if x != "scored"},
        replaced_hit_rates=_hit_rates(replaced),
        replaced_scored=replaced["sampled_visits/scored"],
        guide_hit_rates=[
            GuideHitRate(
                k, *(share(counts[f"guide_hits/{x}/{k}"], first_visits) for x in GUIDE_LISTS)
            )
            for k in (CUTOFFS if first_visits else ())
        ],
        guide_scored=first_visits,
        visits=total("visits", "added"),
        events=total("events", "added"),
        skipped_events=total("events", "skipped"),
        fixes=total("fixes", "added"),
        answers=total("answers"),
        empty_answers=total("empty_answers"),
        new_user_fallbacks=total("fallbacks", "new_user"),
        failure_fallbacks=total("fallbacks", "model_failed"),
        unreadable_reports=total("bad_reports"),
        sent_pushes=total("pushes", "sent"),
        refused_pushes=total("pushes", *REFUSED_PUSHES),
        deferred_pushes=total("pushes", "deferred"),
        gone_pushes=total("pushes", "gone"),
        server_errors=total("server_errors"),
        background_faults=total("background_faults"),
        failed_writes={
            x.partition("/")[2]: n for x, n in counts.items() if x.startswith("failed_writes/")
        },
    )


def _hit_rates(counts: Counter[str]) -> list[HitRate]:
    scored = counts["sampled_visits/scored"]
    return [
        HitRate(k, *(share(counts[f"live_hits/{x}/{k}"], scored) for x in LISTS))
        for k in (CUTOFFS if scored else ())
    ]


def share(hits: int, trials: int) -> Share:
    middle = (hits + Z**2 / 2) / (trials + Z**2)
    half = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return Share(hits / trials, max(middle - half, 0), min(middle + half, 1))
