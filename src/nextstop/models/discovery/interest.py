"""The places that a user has looked at or booked, as one question may use them."""

import numpy as np

from nextstop.core.events import CLICK, NO_INTEREST, STRENGTH, VIEW, Interest
from nextstop.core.world import NOTHING_SAID, World
from nextstop.models.query import Query


def interest_of(world: World, query: Query) -> Interest:
    """A place that they have just seen counts like a click. One that they dislike does not."""
    events = world.events.get(query.user)
    found = events.interest() if events else NO_INTEREST
    if count := len(query.seen):
        seen = query.seen, np.full(count, STRENGTH[CLICK]), np.full(count, VIEW)
        found = Interest(*map(np.concatenate, zip(seen, found, strict=True)))
    personal = world.personal.get(query.user, NOTHING_SAID)
    if len(found.places) and (personal.dismissed or personal.hidden):
        keep = ~np.isin(found.places, [*personal.dismissed, *personal.hidden])
        found = Interest(*(x[keep] for x in found))
    return found
