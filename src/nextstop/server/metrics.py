"""Prometheus metrics. No label ever holds anything that a caller sent."""

import collections
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
    multiprocess,
    values,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from nextstop.core.records.guide import Fallback
from nextstop.core.records.history import Stored
from nextstop.core.records.monitoring import WriteFault
from nextstop.engine.monitoring import live_scoring
from nextstop.engine.monitoring.problems import PUSHES_BY
from nextstop.engine.monitoring.report import Monitoring

BUCKETS_S = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
LISTS = "recommendations", "discoveries", "plans", "similar", "trending", "rows"
DEAD_AFTER = 3  # failures in a row by Web Push, where each user has an address of their own


class Metrics:
    def __init__(self, monitoring: Monitoring, folder: Path | None = None) -> None:
        """With the folder that was given to `keep_in`, `report` covers all processes."""
        self.registry = self._reported = CollectorRegistry()
        if folder is None:
            ProcessCollector(registry=self.registry)
        else:
            self._reported = CollectorRegistry()
            multiprocess.MultiProcessCollector(self._reported, str(folder))  # type: ignore[no-untyped-call]
            self._reported.register(_EachProcess(folder))
        self._reported.register(_Condition(monitoring))
        self._requests = self._counter("requests", "HTTP requests.", "method", "route", "status")
        self._seconds = Histogram(
            "nextstop_request_seconds",
            "Time to answer.",
            ["route"],
            registry=self.registry,
            buckets=BUCKETS_S,
        )
        self._series: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}  # `labels` is slow
        self._answers = self._counter("answers", "Lists of suggestions.", "list", "model")
        self._empty = self._counter("empty_answers", "Lists with no place in them.", "list")
        self._fallbacks = self._counter("fallbacks", "Lists that counting gave instead.", "reason")
        self._answer_series: dict[tuple[str, str], Counter] = {}
        self.fixes = self._counter("fixes", "Points sent by trackers and apps.", "outcome")
        self._visits = self._counter("visits", "Check-ins sent to the API.", "outcome")
        self._events = self._counter("events", "Events sent to the API in batches.", "outcome")
        self._stored = {
            "add_fixes": self.fixes,
            **dict.fromkeys(("add_visits", "add_visits_of_many"), self._visits),
            **dict.fromkeys(("add_events", "add_events_of_many"), self._events),
        }
        self.unreadable_reports = self._counter(
            "bad_reports", "Trackers' reports that were refused, or lost points."
        )
        self._live = {
            "sampled_visits": self._counter(
                "sampled_visits", "Visits drawn for scoring.", "outcome"
            ),
            "live_hits": self._counter(
                "live_hits", "Scored visits whose place was suggested.", "model", "within"
            ),
            "guide_visits": self._counter(
                "guide_visits", "First visits drawn for scoring.", "outcome"
            ),
            "guide_hits": self._counter(
                "guide_hits", "Scored first visits whose place was suggested.", "model", "within"
            ),
        }
        self.retrains = self._counter("retrains", "Background trainings.", "outcome")
        self.pushes = self._counter("pushes", "Notifications.", "channel", "outcome")
        self.latest_pushes: dict[str, tuple[int, str | None]] = {}  # as a task's round
        self._failures_to_spare = 0
        self.faults = self._counter("background_faults", "Background tasks that raised.", "task")
        self.duties = Gauge(
            "nextstop_background_duty",
            "1 on the server that runs this task for all.",
            ["task"],
            registry=self.registry,
            multiprocess_mode="livesum",
        )
        # From zero, since Prometheus sees no increase in a series that is born above it.
        for operation in "add_visits", "add_events":
            self.note_stored(operation, Stored(0, 0, 0))
        self.add_scores({f"sampled_visits/{x}": 0 for x in live_scoring.OUTCOMES})
        for name in live_scoring.LISTS:
            self.add_scores({f"live_hits/{name}/{k}": 0 for k in live_scoring.CUTOFFS})
        self.add_scores({"guide_visits/scored": 0, "guide_visits/learnt": 0})
        for name in live_scoring.GUIDE_LISTS:
            self.add_scores({f"guide_hits/{name}/{k}": 0 for k in live_scoring.CUTOFFS})
        for name in LISTS:
            self._empty.labels(name)
        for reason in get_args(Fallback):
            self._fallbacks.labels(reason)

    def report(self) -> bytes:
        return generate_latest(self._reported)

    def request(self, method: str, route: str, status: int, seconds: float) -> None:
        if (series := self._series.get((method, route, status))) is None:
            series = self._requests.labels(method, route, status), self._seconds.labels(route)
            self._series[method, route, status] = series
        series[0].inc()
        series[1].observe(seconds)

    def answer(self, name: str, model: str, length: int, fallback: str | None = None) -> None:
        if (series := self._answer_series.get((name, model))) is None:
            series = self._answer_series[name, model] = self._answers.labels(name, model)
        series.inc()
        if not length:
            self._empty.labels(name).inc()
        if fallback:
            self._fallbacks.labels(fallback).inc()

    def push(self, channel: str, outcome: str) -> None:
        """Count it, and note whether the channel as a whole seems to work."""
        self.pushes.labels(channel, outcome).inc()
        if channel == "web_push":
            spare = DEAD_AFTER if outcome == "sent" else self._failures_to_spare - 1
            self._failures_to_spare = spare
        is_working = self._failures_to_spare > 0 if channel == "web_push" else outcome == "sent"
        latest = int(time.time()), None if is_working else outcome
        self.latest_pushes = self.latest_pushes | {PUSHES_BY + channel: latest}

    def note_stored(self, operation: str, result: object) -> None:
        """Count what became of check-ins, events or fixes. Any other result is passed over."""
        if isinstance(result, Stored):
            for outcome, count in vars(result).items():
                self._stored[operation].labels(outcome).inc(count)

    def add_scores(self, counts: Mapping[str, int]) -> None:
        """As `LiveScoring` names them. It has stored them itself."""
        for name, count in counts.items():
            metric, *labels = name.split("/")
            self._live[metric].labels(*labels).inc(count)

    def own_counts(self) -> collections.Counter[str]:
        """This process's, for the history. Each name is a metric's, and then its labels' values."""
        found = collections.Counter[str]()
        kept = self._answers, self._empty, self._fallbacks, self._visits, self.fixes, self.pushes
        for counter in (*kept, self._events, self.unreadable_reports, self.faults, self._requests):
            for metric in counter.collect():
                for sample in (x for x in metric.samples if x.name.endswith("_total")):
                    if counter is not self._requests:
                        name = "/".join(
                            [metric.name.removeprefix("nextstop_"), *sample.labels.values()]
                        )
                        found[name] += int(sample.value)
                    elif _is_server_error(sample.labels["route"], sample.labels["status"]):
                        found["server_errors"] += int(sample.value)
        return +found

    def _counter(self, name: str, about: str, *labels: str) -> Counter:
        return Counter(f"nextstop_{name}", about, labels, registry=self.registry)


def _is_server_error(route: str, status: str) -> bool:
    """A tracker is told 503 for faults of its own too, since that is what makes it try again."""
    return status.startswith("5") and not (
        status == "503" and route.startswith(("/v1/trackers/", "/health"))
    )


class _Condition(Collector):
    """The model in use, and whether writes fail."""

    def __init__(self, monitoring: Monitoring) -> None:
        self._monitoring = monitoring

    def collect(self) -> Iterator[Metric]:
        about, fault = "1 while writes fail for this cause.", self._monitoring.write_fault()
        failing = GaugeMetricFamily("nextstop_writes_failing", about, labels=["cause"])
        for cause in get_args(WriteFault):
            failing.add_metric([cause], cause == fault)
        yield failing
        model = self._monitoring.model()
        info = GaugeMetricFamily("nextstop_model_info", "The model in use.", labels=["model"])
        info.add_metric([model.name], 1)
        yield info
        age_s = time.time() - model.trained.timestamp() if model.trained else math.nan
        about = "Since the model in use was trained. NaN if none has been."
        yield GaugeMetricFamily("nextstop_model_age_seconds", about, age_s)


class _EachProcess(Collector):
    """The memory, CPU time and so on of each process, labelled with its number."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        for note in sorted(self._folder.glob("*.pid")):
            with suppress(FileNotFoundError):  # it has just ended
                for own in ProcessCollector(pid=note.read_text, registry=None).collect():
                    merged.setdefault(own.name, Metric(own.name, own.documentation, own.type))
                    for sample in own.samples:
                        merged[own.name].add_sample(
                            sample.name, {"process": note.stem}, sample.value
                        )
        yield from merged.values()


def keep_in(folder: Path) -> None:
    """From now on, this process and those forked from it each count in files of their own."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    # The library chose where to count when it was imported.
    values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]


def note_started(folder: Path, number: int) -> None:
    (folder / f"{number}.pid").write_text(str(os.getpid()))


def note_ended(folder: Path, number: int) -> None:
    """Its counts stay in the totals, and its duties do not."""
    with suppress(FileNotFoundError):
        pid = (folder / f"{number}.pid").read_text()
        multiprocess.mark_process_dead(pid, str(folder))  # type: ignore[no-untyped-call]
        (folder / f"{number}.pid").unlink()
