"""Looking back at a period."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from nextstop.core.errors import InputError
from nextstop.core.geo import Position, distance_m
from nextstop.core.history.legs import MODE_OF
from nextstop.core.local_time import DAY_S, EPOCH, HOUR_S, date_of, offset_at
from nextstop.core.records.habits import Routine
from nextstop.core.records.summary import ModeTotal, Summary, VisitedTown
from nextstop.core.records.trips import Mode
from nextstop.engine.dispatch import performs
from nextstop.engine.history.days import span_s
from nextstop.engine.services import Context
from nextstop.mining.timeline import Span, UserTimeline, overlap
from nextstop.mining.timeline.building import TimelineVisit
from nextstop.mining.trips.finding import FoundTrip
from nextstop.mining.trips.journeys import hides_time
from nextstop.operations.caller import Caller
from nextstop.operations.table import Request
from nextstop.operations.trips import TripOperations

TOP_PLACES = 10
TOWN_M, ADDRESSES_WITHIN_M, ADDRESSES = 15_000, 2000, 200
HINDSIGHT_S = 56 * DAY_S  # only later weeks show that a routine began or ended
# A routine that is first kept so soon after the data begins was probably kept before.
FIRST_DAYS, FIRST_DAYS_IF_MONTHLY = 14, 35
_POSTCODE = re.compile(r"\S*\d\S*|\b[A-Z]{1,3}\b")  # or a state's letters


@performs(TripOperations.summary)
def summary(context: Context, caller: Caller, request: Request) -> Summary:
    user, span = request.user, span_s(request)
    if span[1] <= span[0]:
        raise InputError("until must be after since.", "until")
    if (own := context.travels.of(user)) is None:
        return Summary(0, 0, 0, [], 0, [], [], [], [], [])
    timeline = own.timeline
    trips = [x for x in own.during(*span) if not own.is_hidden(x)]
    modes = _mode_totals(trips, span)
    shown = [x for x in timeline.visits if not timeline.areas[x.area].hidden]
    during = [
        x for x in shown if x.start_s < span[1] and (x.start_s >= span[0] or x.end_s > span[0])
    ]
    earlier = [x for x in timeline.visits if x.start_s < span[0]]
    ids, old = ({(x.place or timeline.stand_in(x.area)).id for x in y} for y in (during, earlier))
    ids -= context.habits.hidden_places(user)
    places = [x for x in context.habits.time_spent(user, *span, "place") if x.id in ids]
    return Summary(
        sum(x.distance_m for x in modes),
        sum(x.duration_s for x in modes),
        sum(x.span[0] >= span[0] for x in trips),
        modes,
        sum(x.visits for x in places),
        places[:TOP_PLACES],
        [x for x in places if x.id not in old],
        sorted(_towns(context, timeline, during, earlier, span), key=lambda x: -x.days),
        *_changed_routines(context, user, timeline, span),
    )


def _mode_totals(trips: Sequence[FoundTrip], span: Span) -> list[ModeTotal]:
    metres, seconds, counts = defaultdict[Mode, float](float), Counter[Mode](), Counter[Mode]()
    for trip in trips:
        legs = [x for x in trip.legs if overlap(x[:2], span) > 0]
        counts.update({MODE_OF[x.way] for x in legs})
        for leg in legs:
            mode, part = MODE_OF[leg.way], leg.within(*span)
            metres[mode] += round(part.distance_m or 0)
            seconds[mode] += 0 if hides_time(leg) else part.duration_s
    found = [ModeTotal(x, metres[x], seconds[x], counts[x]) for x in metres]
    return sorted(found, key=lambda x: -x.distance_m)


def _towns(
    context: Context,
    timeline: UserTimeline,
    during: Sequence[TimelineVisit],
    earlier: Sequence[TimelineVisit],
    span: Span,
) -> Iterator[VisitedTown]:
    """Each is around the most visited area that is in no town yet."""
    lat, lon = np.array([x[:2] for x in timeline.areas]).reshape(-1, 2).T
    known = list({x.area for x in earlier})
    while during:
        centre = timeline.areas[Counter(x.area for x in during).most_common(1)[0][0]][:2]
        is_near = distance_m(*centre, lat, lon) <= TOWN_M
        here, during = ([x for x in during if is_near[x.area] == y] for y in (True, False))
        days, spent_s = set[int](), 0
        for visit in here:
            start_s, end_s = max(visit.start_s, span[0]), min(visit.end_s, span[1])
            first, last = (
                (x + visit.offset_s) // DAY_S for x in (start_s, max(end_s - 1, start_s))
            )
            days.update(range(first, last + 1))
            spent_s += end_s - start_s
        name, at = _town_name(context, centre, here), (round(centre[0], 2), round(centre[1], 2))
        yield VisitedTown(
            name, *at, len(days), round(spent_s / HOUR_S, 2), not is_near[known].any()
        )


def _town_name(context: Context, centre: Position, visits: Sequence[TimelineVisit]) -> str | None:
    addresses = [x.address for x in {visit.place for visit in visits} if x]
    with context.world() as world:
        rows, known = world.places.around(centre, ADDRESSES_WITHIN_M), world.places.details
        addresses += [known["address"][x] for x in rows[:: len(rows) // ADDRESSES + 1].tolist()]
    names = Counter(sorted(name for x in addresses if x and (name := town_in(x))))
    return names.most_common(1)[0][0] if names else None


def town_in(address: str) -> str | None:
    """The part after the street that stands beside the postcode, or else just after the street."""
    parts = address.split(",")[1:]
    coded = max((i for i, x in enumerate(parts) if re.search(r"\d", x)), default=0)
    names = (" ".join(_POSTCODE.sub("", x).split()) for x in parts[coded::-1])
    return next(filter(None, names), None)


def _changed_routines(
    context: Context, user: str, timeline: UserTimeline, span: Span
) -> tuple[list[Routine], list[Routine]]:
    if not timeline.visits:
        return [], []
    oldest, now_s = timeline.visits[0], min(int(time.time()), span[1] + HINDSIGHT_S)
    zones = (context.habits.zone_at(user, x) for x in span)
    first, last = (
        date_of((x + offset_at(zone, x)) // DAY_S)
        for x, zone in zip((span[0], span[1] - 1), zones, strict=True)
    )
    data_began = date_of((oldest.start_s + oldest.offset_s) // DAY_S)

    def is_new(routine: Routine) -> bool:
        days = FIRST_DAYS_IF_MONTHLY if routine.kind.startswith("monthly") else FIRST_DAYS
        return first <= routine.since <= last and (routine.since - data_began).days >= days

    found = context.habits.routines(
        user, now_s, range((first - EPOCH).days, (last - EPOCH).days + 1)
    )
    return [x for x in found if is_new(x)], [
        x for x in found if x.ended and first <= x.until <= last
    ]
