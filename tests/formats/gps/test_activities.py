"""The modes that sources name."""

import pytest

from nextstop.formats.gps.activities import way_named

NOON, LATER, NOON_S = "2024-05-17T12:00:00Z", "2024-05-17T12:20:00Z", 1715947200
SPAN = {"startTime": NOON, "endTime": LATER}
PATH = {"timelinePath": [{"point": "geo:48.1,11.5", "time": NOON}]}
AT = {"latitudeE7": 481000000, "longitudeE7": 115000000}
TCX = """<TrainingCenterDatabase><Activities><Activity Sport="Biking"><Lap><Track><Trackpoint>
<Time>2024-05-17T12:00:10Z</Time><Position><LatitudeDegrees>48.1</LatitudeDegrees>
<LongitudeDegrees>11.5</LongitudeDegrees></Position></Trackpoint></Track></Lap></Activity>
</Activities></TrainingCenterDatabase>"""


def phone(word, metres, **times):
    activity = {"topCandidate": {"type": word}, "distanceMeters": metres}
    return [SPAN | PATH, SPAN | times | {"activity": activity}]


def records(confidence):
    guesses = [{"type": "ON_BICYCLE", "confidence": confidence}]
    return {
        "locations": [
            AT | {"timestamp": NOON, "activity": [{"timestamp": NOON, "activity": guesses}]}
        ]
    }


def overland(motion):
    point = {"type": "Point", "coordinates": [11.5, 48.1]}
    fields = {"timestamp": NOON, "motion": motion}
    return {"locations": [{"type": "Feature", "geometry": point, "properties": fields}]}


def owntracks(motion):
    return [{"_type": "location", "lat": 48, "lon": 11, "tst": NOON_S, "motionactivities": motion}]


SEGMENT = {"startLocation": AT, "activityType": "FLYING", "distance": 300_000}
SEGMENT |= {"duration": {"startTimestamp": NOON, "endTimestamp": LATER}}
SIGNAL = {"timestamp": NOON, "probableActivities": [{"type": "WALKING", "confidence": 0.9}]}


@pytest.mark.parametrize(
    ("content", "legs"),
    [
        (phone("in passenger vehicle", "5200.5"), [(1200, "car", 5200.5)]),
        ({"semanticSegments": phone("IN_TRAM", 900)}, [(1200, "tram", 900)]),
        (phone("sailing", 900), [(1200, "unknown", 900)]),
        (phone("sailing", None), []),
        (phone("walking", -5), []),
        (phone("walking", 5, endTime=NOON), []),
        (phone("walking", 5, startTime="soon"), []),
        ({"timelineObjects": [{"activitySegment": SEGMENT}]}, [(1200, "flight", 300_000)]),
        (
            {"semanticSegments": [SPAN | PATH], "rawSignals": [{"activityRecord": SIGNAL}]},
            [(30, "walk", None)],
        ),
        (records(90), [(30, "bike", None)]),
        (records(40), []),
        (overland(["stationary", "driving"]), [(30, "vehicle", None)]),
        (overland({"a": 1}), []),
        (owntracks(["running"]), [(30, "run", None)]),
        (TCX, [(30, "bike", None)]),
    ],
)
def test_each_source(read, content, legs):
    found = [leg for _, leg in read(content).legs]
    assert [(x.end_s - NOON_S, x.way, x.distance_m) for x in found] == legs
    assert all(x.start_s == NOON_S for x in found)


def test_a_device_in_two_minds_names_no_way():
    assert way_named(["walking", "cycling"]) is None
