"""The models that the papers compare, in groups that each answer one question."""

from nextstop.evaluation.comparison import Entry
from nextstop.models.registry import BASELINES, DEFAULT_MODEL

RANGES_DEG = 0.1, 0.2, 0.3
SIZES = range(10, 71, 10)
PAPERS_SIZE = 50


def _plain(*names: str) -> dict[str, Entry]:
    return {name: Entry(name) for name in names}


def _in_range(half_deg: float) -> dict[str, Entry]:
    return {f"janicp, range {half_deg}": Entry("janicp", answering={"range_deg": half_deg})}


def _sized(size: int) -> dict[str, Entry]:
    label = "janicp" if size == PAPERS_SIZE else f"janicp, size {size}"
    return {label: Entry("janicp", {"size": size})}


GROUPS: dict[str, dict[str, Entry]] = {
    "baselines": _plain("janicp", *BASELINES, "popular", "counting", DEFAULT_MODEL),
    "variants": {
        **_plain("janicp", "janicp-inherent", "janicp-contextual"),
        **_in_range(RANGES_DEG[-1]),
    },
    "cache": {**_plain("janicp"), "janicp, no cache": Entry("janicp", answering={"cache": False})},
    "ranges": {k: v for deg in RANGES_DEG for k, v in _in_range(deg).items()} | _plain("janicp"),
    "sizes": {k: v for size in SIZES for k, v in _sized(size).items()},
    "item-cf": _plain("periodic-cf", "item-cf"),
}
