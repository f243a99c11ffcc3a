"""What friends may know of a user, and the routines that they share."""

from nextstop.mining.friends.shared_routines import GroupRoutine, find_shared_routines
from nextstop.mining.friends.visibility import (
    OWN_VISIT,
    FriendView,
    friend_view,
    shared_until_s,
)

__all__ = [
    "OWN_VISIT",
    "FriendView",
    "GroupRoutine",
    "find_shared_routines",
    "friend_view",
    "shared_until_s",
]
