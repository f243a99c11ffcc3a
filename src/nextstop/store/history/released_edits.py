"""The edits that version 0.2 wrote in its exports, as today's edits.

It kept only the middle of each visit that was deleted or corrected, and a corrected visit became a
recorded one.
"""

from collections.abc import Iterable, Iterator, Sequence

from nextstop.core.history.timeline import EditRow, RecordedVisit


def from_moments(
    moments_s: Iterable[int], recorded: Sequence[RecordedVisit], made_s: int
) -> Iterator[EditRow]:
    """`recorded` is the user's check-ins and exported visits as that version left them."""
    by_middle = {(visit.start_s + visit.end_s) // 2: visit for visit in recorded}
    for time_s in moments_s:
        if visit := by_middle.get(time_s):
            yield EditRow("corrected_visit", made_s, *visit[:2], place_key=visit.place_key)
        elif any(visit.start_s <= time_s < visit.end_s for visit in recorded):
            yield EditRow("deleted_check_in", made_s, time_s, time_s)
        else:
            yield EditRow("deleted_visit", made_s, time_s, time_s)
