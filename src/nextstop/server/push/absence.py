"""Whether a user is far from where their day has usually taken them by now."""

from bisect import bisect_right

from nextstop.core.geo import Position, apart_m
from nextstop.core.local_time import DAY_S
from nextstop.mining.timeline import Timeline
from nextstop.mining.timeline.building import TimelineVisit

AROUND_M, AWAY_M = 1500, 3000
SEEN_WITHIN_S = 45 * 60
DAYS, LEAST_DAYS, USUAL_SHARE = 28, 3, 0.8


def is_absent(timeline: Timeline, spot: Position, arrival_s: int, now_s: int) -> bool:
    """Someone who works at home today has no lunch to choose near the office.

    The forecast does not know this. Someone who usually comes from afar is not absent.
    """

    def latest(time_s: int) -> TimelineVisit | None:
        count = bisect_right(timeline.visits, time_s, key=lambda x: x.start_s)
        return timeline.visits[count - 1] if count else None

    def is_within(visit: TimelineVisit | None, reach_m: float) -> bool:
        return visit is not None and apart_m(timeline.areas[visit.area][:2], spot) <= reach_m

    last = latest(now_s)
    if last is None or last.end_s < now_s - SEEN_WITHIN_S or is_within(last, AWAY_M):
        return False
    there_already = [
        is_within(latest(now_s - ago_s), AROUND_M)
        for ago_s in range(DAY_S, (DAYS + 1) * DAY_S, DAY_S)
        if is_within(latest(arrival_s - ago_s), AROUND_M)
    ]
    return sum(there_already) >= max(LEAST_DAYS, USUAL_SHARE * len(there_already))
