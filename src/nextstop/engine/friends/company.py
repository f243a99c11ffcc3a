"""What a question for suggestions may use of the asker's friends."""

import time
from collections.abc import Sequence

from nextstop.core import checks
from nextstop.core.crowd import cutoff_s
from nextstop.core.limits import MAX_GROUP
from nextstop.core.world import World
from nextstop.engine.friends.views import FriendViews, friend_row
from nextstop.models.discovery.friends import FriendsPlaces
from nextstop.models.discovery.group import Group, group_of
from nextstop.models.query import Query


def friends_places(
    views: FriendViews, world: World, query: Query, confined: bool
) -> FriendsPlaces | None:
    """Today's lists whatever the moment, or asking about past days would date friends' visits."""
    if not (friends := world.friends.get(query.user)):
        return None
    if confined and cutoff_s(query.now_s) < cutoff_s(int(time.time())):
        return None
    return FriendsPlaces.of([view.places for view in views.of(world, friends, int(time.time()))])


def group_with(
    views: FriendViews,
    world: World,
    query: Query,
    user: str,
    with_users: Sequence[str] | None,
) -> Group | None:
    given = checks.texts("with_users", () if with_users is None else with_users, MAX_GROUP)
    if not (names := sorted(set(given) - {user})):
        return None
    rows = [friend_row(world, user, name, "with_users") for name in names]
    found = views.of(world, rows, int(time.time()))
    return group_of(world, query, {x: view.places for x, view in zip(names, found, strict=True)})
