"""Stays: the spans of time that a device spent in one spot."""

from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.mining.stays.cleaning import CONTEXT_MS, clean
from nextstop.mining.stays.detection import find_stays
from nextstop.mining.stays.incremental import LOOK_BACK_MS, remine, restart_ms, stays_in
from nextstop.mining.stays.joining import join_stays

__all__ = [
    "CONTEXT_MS",
    "LOOK_BACK_MS",
    "VAGUE_RADIUS_M",
    "clean",
    "find_stays",
    "join_stays",
    "remine",
    "restart_ms",
    "stays_in",
]
