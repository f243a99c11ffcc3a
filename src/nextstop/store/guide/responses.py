"""What users did about the places that their lists showed them."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, Row, case, exists, func, select

from nextstop.core.events import KINDS, SHOWN
from nextstop.core.local_time import DAY_S
from nextstop.store.schema import events, visits

HIT_WITHIN_S = 7 * DAY_S
_RESPONSES = [KINDS.index(x) for x in ("view", "click", "booking", "like", "save")]
_ROW = events.c


def by_user(connection: Connection) -> Sequence[Row]:
    """Each row has what made some lists, a user, and the places shown, clicked and visited."""
    shown_s = func.min(case((_ROW.kind == SHOWN, _ROW.time_s))).label("shown_s")
    clicked = func.max(case((_ROW.kind.in_(_RESPONSES), 1), else_=0)).label("clicked")
    which = _ROW.cited, _ROW.user_key, _ROW.place_key
    cite = _ROW.cited.is_not(None), _ROW.expires_s + 0 > int(time.time())  # not by that index
    each = select(*which, shown_s, clicked).where(*cite).group_by(*which).subquery().c
    visited = exists().where(
        visits.c.user_key == each.user_key,
        visits.c.time_s.between(each.shown_s, each.shown_s + HIT_WITHIN_S),
        visits.c.place_key + 0 == each.place_key,  # likewise, since a place may have millions
    )
    counts = func.count(), func.sum(each.clicked), func.sum(case((visited, 1), else_=0))
    query = select(each.cited, each.user_key, *counts).where(each.shown_s.is_not(None))
    return connection.execute(query.group_by(each.cited, each.user_key)).all()
