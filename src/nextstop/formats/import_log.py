"""What an import has to say at its end: the rows that it left out, and how it read the others."""

from collections import Counter

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.records.ingest import Skipped
from nextstop.formats.skip_reasons import POSITION_FAULTS, SWAPPED, looks_swapped


class ImportLog:
    def __init__(self) -> None:
        self._skipped: Counter[str] = Counter()
        self._first_lines: dict[str, int | None] = {}
        self._advice = ""  # for the reason that took the last rows
        # By topic, in the order of first mention: a text, or the count that goes between two.
        self._notes: dict[str | tuple[str, str], str | int] = {}
        self._positions = self._upright = 0

    def skip(self, reason: str, line: int | None, rows: int = 1, advice: str = "") -> None:
        """Count rows that are left out. The advice is given if no row at all can be used."""
        self._skipped[reason] += rows
        self._first_lines.setdefault(reason, line)
        self._advice = advice or self._advice

    def drop(self, rows: pl.DataFrame, bad: pl.Expr, reason: str, advice: str = "") -> pl.DataFrame:
        """`skip` for a block of rows with their `line`. Returns those that are not bad."""
        lines = rows.select(pl.col("line").filter(bad)).to_series()
        if lines.is_empty():
            return rows
        self.skip(reason, lines[0], len(lines), advice)
        return rows.filter(~bad.fill_null(False))

    def drop_bad_positions(self, rows: pl.DataFrame, advice: str = "") -> pl.DataFrame:
        if rows.select(pl.any_horizontal(POSITION_FAULTS.values()).any()).item():
            for reason, is_bad in POSITION_FAULTS.items():
                rows = self.drop(rows, is_bad, reason, advice)
        self.count_positions(rows["lon"])
        return rows

    def note(self, text: str, topic: str | None = None) -> None:
        """Say this once. Of several notes on one topic, the first stands."""
        self._notes.setdefault(topic or text, text)

    def note_count(self, before: str, count: int, after: str) -> None:
        """Say `before (N) after`, where N is the sum of all the counts given."""
        if count:
            self._notes[before, after] = int(self._notes.get((before, after), 0)) + count

    def add_log(self, other: "ImportLog", with_lines: bool) -> None:
        """Take in the log of one of several files, across which a line number says nothing."""
        for reason, rows in other._skipped.items():
            self.skip(reason, other._first_lines[reason] if with_lines else None, rows)
        for topic, said in other._notes.items():
            if isinstance(topic, tuple):
                self.note_count(topic[0], int(said), topic[1])
            else:
                self.note(str(said), topic)

    def count_positions(self, lon: pl.Series) -> None:
        """Longitudes beyond 90° prove that the coordinates are not swapped."""
        self._positions += len(lon)
        self._upright += int((lon.abs() > 90).sum())

    def refuse_if_swapped(self, advice: str) -> None:
        swapped = self._skipped[SWAPPED]
        total = self._positions + swapped
        if swapped and looks_swapped(swapped, self._upright, total):
            raise InputError(
                f"{SWAPPED}: latitude is beyond 90° in {swapped:,} of {total:,} rows"
                f"{self._where(SWAPPED)}. {advice}"
            )

    def nothing_usable(self) -> InputError:
        causes = "; ".join(f"{x} ({rows:,}{self._where(x)})" for x, rows in self._skipped.items())
        if causes:
            return InputError(f"no row can be used: {causes}. {self._advice}".strip())
        return InputError(" ".join(["it holds no fixes, visits or places.", *self.notes()]))

    def skipped(self) -> list[Skipped]:
        return [Skipped(x, rows, self._first_lines[x]) for x, rows in self._skipped.items()]

    def notes(self) -> list[str]:
        return [
            f"{topic[0]} ({said:,}) {topic[1]}" if isinstance(topic, tuple) else str(said)
            for topic, said in self._notes.items()
        ]

    def _where(self, reason: str) -> str:
        line = self._first_lines[reason]
        return f", first on line {line}" if line else ""
