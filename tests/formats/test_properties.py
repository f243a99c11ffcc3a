"""Whatever is written, in any of the ways that people save it, is read back."""

import csv
import io
import json
from datetime import UTC, datetime

from hypothesis import HealthCheck, given, settings, strategies as st

from nextstop.core.limits import EARLIEST_TIME_S, LATEST_TIME_S
from nextstop.formats.streams.json_stream import json_records
from nextstop.formats.times.clock import Clock

seeded = settings(
    derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
moments = st.integers(EARLIEST_TIME_S, LATEST_TIME_S - 1)
words = st.text("aZ07é€\"',;|\t\n ", min_size=1, max_size=8).map(str.strip).filter(bool)
points = st.lists(
    st.tuples(moments, st.integers(1, 89 * 10**7), st.integers(-179 * 10**7, 179 * 10**7)),
    min_size=1,
    max_size=4,
)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
line_ends = st.sampled_from(["\n", "\r\n", "\r"])


def written(time_s, spelling="%Y-%m-%dT%H:%M:%SZ"):
    return datetime.fromtimestamp(time_s, UTC).strftime(spelling)


@seeded
@given(
    points=points,
    user=words,
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    order=st.permutations(range(4)),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    title=st.sampled_from([[], [["My walks, 2024"], []]]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=line_ends,
    encoding=encodings | st.just("cp1252"),
)
def test_a_table(
    read, points, user, separator, decimal, order, case, title, quoting, line_end, encoding
):
    rows = [[case(x) for x in ("user", "time", "lat", "lon")]]
    for time_s, *position in points:
        rows.append(
            [user, written(time_s), *(str(x / 1e7).replace(".", decimal) for x in position)]
        )
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerows(title + [[row[i] for i in order] for row in rows])
    batch = read(text.getvalue().replace("\r\n", line_end).encode(encoding))
    assert batch.fixes.rows() == [
        (user, "", t * 1000, y / 1e7, x / 1e7, None) for t, y, x in points
    ]


@seeded
@given(
    st.lists(moments, min_size=1, max_size=20),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y", "%A, %B %d, %Y", "%Y.%m.%d."]),
    st.sampled_from([" %H:%M:%S", " %H.%M.%S", " %I:%M:%S %p", " %p %I:%M:%S", " %Hh%Mm%Ss"]),
)
def test_times(times, day, clock):
    times = [x for x in times if "%y" not in day or written(x) < "2080"] or [EARLIEST_TIME_S]
    read = [Clock("UTC", "dmy").time_ms(written(x, day + clock), 1, 1) for x in times]
    assert read == [x * 1000 for x in times]


@seeded
@given(points, encodings, line_ends)
def test_gpx_and_google_records_agree(read, points, encoding, line_end):
    gpx = "".join(
        f'<trkpt lat="{y / 1e7}" lon="{x / 1e7}">\n<time>{written(t)}</time></trkpt>'
        for t, y, x in points
    )
    records = [
        {"timestamp": written(t), "latitudeE7": y, "longitudeE7": x % 2**32} for t, y, x in points
    ]
    for text in f"<gpx>\n{gpx}</gpx>", json.dumps({"locations": records}, indent=1):
        fixes = read(text.replace("\n", line_end).encode(encoding)).fixes
        assert fixes.rows() == [("me", "", t * 1000, y / 1e7, x / 1e7, None) for t, y, x in points]


@seeded
@given(
    st.lists(
        st.recursive(
            st.none() | st.integers() | st.floats(allow_nan=False) | words,
            lambda inner: st.lists(inner) | st.dictionaries(words, inner),
            max_leaves=6,
        )
    ),
    st.sampled_from([None, 0, 2]),
)
def test_the_json_stream_agrees_with_the_standard_decoder(values, indent):
    text = io.StringIO(json.dumps({"before": values, "list": values, "after": 1}, indent=indent))
    assert [value for _, value, _ in json_records(text, {"list"})] == values
