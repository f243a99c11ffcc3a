"""Periods in a sequence of zeros and ones. docs/results/routines.md compares the methods."""

from nextstop.mining.periods.finding import METHODS, find_periods
from nextstop.mining.periods.period import Period

__all__ = ["METHODS", "Period", "find_periods"]
