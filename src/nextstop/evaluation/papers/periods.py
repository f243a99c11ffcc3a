"""The periodic paper's experiment: one 77-day sequence, by its spectrum and by mining."""

from dataclasses import asdict
from typing import Any

import numpy as np

from nextstop.mining.periods import METHODS, find_periods

DAYS = 77
WEEKLY, FORTNIGHTLY = (5, 12, 26, 33, 40, 47, 54, 61, 68, 75), (2, 16, 30, 44, 72)


def spectrum_and_periods() -> dict[str, Any]:
    sequence = np.isin(np.arange(DAYS), WEEKLY + FORTNIGHTLY)
    return {
        "days": DAYS,
        "planted": {7: WEEKLY, 14: FORTNIGHTLY},
        # Entry k is the power at k cycles in the whole sequence.
        "power": (np.abs(np.fft.rfft(sequence - sequence.mean())) ** 2 / DAYS).tolist(),
        "found": {
            method: [asdict(period) for period in find_periods(sequence, method=method)]
            for method in METHODS
        },
    }
