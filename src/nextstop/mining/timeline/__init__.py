"""One true timeline: from stays, exported visits, check-ins and edits to visits and areas.

`devices` makes one person's stays, `stops` reconciles all sources, `edits` applies what the user
said, and `building` gives each stop an area and a place.
docs/reference/timeline-rules.md gives the rules.
"""

from nextstop.mining.timeline.building import (
    PRESENCE,
    Timeline,
    TimelineArea,
    TimelineVisit,
    build_timeline,
    settled_end_s,
)
from nextstop.mining.timeline.devices import stays_of_person, with_kept_stops, without_span
from nextstop.mining.timeline.edits import stops_meant
from nextstop.mining.timeline.place_matching import DISTRICT_M, Nearby, Surroundings
from nextstop.mining.timeline.spans import Span, outside, overlap
from nextstop.mining.timeline.stops import (
    BLOCK_S,
    MARGIN_S,
    blocks_near,
    changed_blocks,
    cut_out,
    deleted_spans,
    spans_in_one_spot,
    stitched,
    stops_by_block,
    window_of,
)
from nextstop.mining.timeline.successors import Successors
from nextstop.mining.timeline.user_timeline import UserTimeline, with_lasting_ids

__all__ = [
    "BLOCK_S",
    "DISTRICT_M",
    "MARGIN_S",
    "PRESENCE",
    "Nearby",
    "Span",
    "Successors",
    "Surroundings",
    "Timeline",
    "TimelineArea",
    "TimelineVisit",
    "UserTimeline",
    "blocks_near",
    "build_timeline",
    "changed_blocks",
    "cut_out",
    "deleted_spans",
    "outside",
    "overlap",
    "settled_end_s",
    "spans_in_one_spot",
    "stays_of_person",
    "stitched",
    "stops_by_block",
    "stops_meant",
    "window_of",
    "with_kept_stops",
    "with_lasting_ids",
    "without_span",
]
