"""Compare how nextstop and opening_hours.js read every distinct hours text of some extracts.

    npm install --prefix /tmp/peer opening_hours
    python -m benchmarks.accuracy.hours /tmp/peer helsinki.osm.pbf:fi new-york.osm.pbf:us:"New York"

Each extract comes with the country, and perhaps the state, that opening_hours.js is to be told.
"""

import argparse
import json
import os
import re
import subprocess
import time
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import osmium

from nextstop.core.local_time import EPOCH, zone_at, zone_named
from nextstop.core.places.hours_syntax import Rule, rules_of
from nextstop.core.places.opening_hours import SHUT, HoursIndex
from nextstop.core.public_holidays import holiday_at

STATES = {1: "open", 0: "unknown", -1: "shut", -2: "unreadable"}
PEER = """
const Hours = require("opening_hours");
const { texts, times, place } = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.error = console.warn = () => {};
const dates = times.map((x) => new Date(x * 1000));
console.log(JSON.stringify(texts.map((text) => {
  try {
    const hours = new Hours(text, place);
    return dates.map((x) => ({ open: 1, unknown: 0, close: -1 })[hours.getStateString(x)]);
  } catch {
    return dates.map(() => -2);
  }
})));
"""


def read(path: str) -> tuple[list[str], tuple[float, float]]:
    found = osmium.FileProcessor(path).with_filter(osmium.filter.KeyFilter("opening_hours"))
    texts, positions = set(), []
    for item in found:
        texts.add(item.tags["opening_hours"])
        if item.is_node():
            positions.append((item.location.lat, item.location.lon))
    lat, lon = np.median(positions, axis=0).tolist()
    return sorted(texts), (lat, lon)


def kind_of(text: str, rules: tuple[Rule, ...], when: datetime, on_holiday: bool) -> str:
    """The likeliest cause of a difference, from the text's form and the time."""
    spans = [x for rule in rules for x in rule.spans]
    fixed = [x for x in spans if isinstance(x.start, int) and isinstance(x.end, int)]
    night_ends = [x.end % 1440 for x in fixed if not x.start < x.end <= 1440]
    causes = {
        "A holiday": on_holiday and "PH" in text,
        "A missing semicolon": re.search(r"\d:\d\d [A-Z][a-z]\b", text),
        "An open end": any(x.is_open_ended for x in spans),
        "Only closing days": all(x.modifier == "off" for x in rules),
        "A comment or `||`": '"' in text or "||" in text,
        "The sun": re.search("sunrise|sunset|dawn|dusk", text),
        "Days with no times": any(not (x.spans or x.modifier) for x in rules),
        "A span that ends before it starts": max(night_ends, default=0) >= 7 * 60,
        "A night, and the next day's rule": night_ends and when.hour < 7,
    }
    return next(
        (name for name, holds in causes.items() if holds),
        "Other, such as a rule that would never apply",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the folder with node_modules/opening_hours")
    parser.add_argument("extracts", nargs="+", metavar="FILE:COUNTRY[:STATE]")
    parser.add_argument("--week", default="2027-03-01", help="the first day of an ordinary week")
    parser.add_argument("--examples", type=int, default=1)
    options = parser.parse_args()
    monday = datetime.fromisoformat(options.week)
    days = [monday + timedelta(x) for x in range(7)]
    days += [monday.replace(month=12, day=x) for x in range(24, 29)]
    clocks = [day + timedelta(minutes=15 + 30 * x) for day in days for x in range(48)]
    counts: Counter[tuple[str, ...]] = Counter()
    examples: defaultdict[tuple[str, ...], dict[str, datetime]] = defaultdict(dict)
    for extract in options.extracts:
        path, country, *state = extract.split(":")
        texts, at = read(path)
        zone, index = zone_at(*at), HoursIndex()
        times = [int(x.replace(tzinfo=zone_named(zone)).timestamp()) for x in clocks]
        numbers = np.array([index.add(x, zone, at) for x in texts])
        costs, columns = [], []
        for time_s in times:
            began = time.process_time()
            columns.append(index.states(numbers, time_s, 0))
            costs.append((time.process_time() - began) * 1000)
        ours = np.array(columns).T
        address = {"country_code": country} | ({"state": state[0]} if state else {})
        place = {"lat": str(at[0]), "lon": str(at[1]), "address": address}
        reply = subprocess.run(
            ["node", "-e", PEER],
            input=json.dumps({"texts": texts, "times": times, "place": place}).encode(),
            cwd=options.peer,
            env=os.environ | {"TZ": zone},
            stdout=subprocess.PIPE,
            check=True,
        )
        theirs = np.array(json.loads(reply.stdout))
        days_off = {
            x
            for x in clocks
            if any(holiday_at(zone, at, (x.date() - EPOCH).days - y) for y in (0, 1))
        }
        for i, j in np.argwhere(ours != theirs).tolist():
            if not (rules := rules_of(texts[i])):
                kind = "nextstop cannot read it"
            elif theirs[i, j] == -2:
                kind = "opening_hours.js cannot read it"
            else:
                kind = kind_of(texts[i], rules, clocks[j], clocks[j] in days_off)
            key = kind, STATES[ours[i, j]], STATES[theirs[i, j]]
            counts[key] += 1
            examples[key].setdefault(texts[i], clocks[j])
        print(
            f"{Path(path).name}: {len(texts):,} texts, {sum(not rules_of(x) for x in texts)} "
            f"unreadable. {np.mean(ours == theirs):.1%} of {ours.size:,} half hours agree, and "
            f"{np.sum((ours == SHUT) & (theirs == 1)):,} are shut here and open there. The first "
            f"answer took {costs[0]:.0f} ms, and that of the next day {costs[48]:.0f} ms."
        )
    print(
        "\n| Kind | nextstop | opening_hours.js | Texts | Half hours | Example |\n"
        + "|---" * 6
        + "|"
    )
    for key in sorted(counts):
        shortest = sorted(examples[key], key=len)[: options.examples]
        shown = "<br>".join(f"`{x}` on {examples[key][x]:%a %d %b %H:%M}" for x in shortest)
        print(f"| {' | '.join(key)} | {len(examples[key])} | {counts[key]:,} | {shown} |")


if __name__ == "__main__":
    main()
