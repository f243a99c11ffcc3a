import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Day, Trip } from "../../api/types";
import { categoryOf, joinWithDots } from "../../lib/format";
import {
  addDays,
  clock,
  clockIn,
  dayOf,
  duration,
  isUsableDay,
  minutesBetween,
  relativeDayName,
  weekday,
} from "../../lib/time";
import { pageOf } from "../../places/card";
import { ActionButton } from "../../ui/action-button";
import { Badge, Icon } from "../../ui/icon";
import { Lines } from "../../ui/parts";
import { DeleteSpan, EditVisit } from "./edits";
import type { Stop } from "./stops";
import { TripRow } from "./trip";

/** A stay whose last fix is older than this is not known to be going on. */
const LIVE_MINUTES = 180;

function go(day: string | null): void {
  if (day && isUsableDay(day)) location.hash = `#/history/${day}`;
}

/** `day` is missing while it loads, or if it cannot be loaded. */
export function DayPicker({ date, day, zone }: { date: string; day?: Day; zone: string | null }) {
  const [earlier, later] = day
    ? [day.previous_day, day.next_day]
    : [addDays(date, -1), addDays(date, 1)];
  return (
    <div class="day-picker row">
      <button
        type="button"
        class="round"
        aria-label="Earlier day"
        aria-disabled={!earlier}
        onClick={() => go(earlier)}
      >
        <Icon name="left" />
      </button>
      <div class="grow">
        <h2>{relativeDayName(date, dayOf(clockIn(zone))) ?? weekday(date, "long")}</h2>
        <input
          type="date"
          aria-label="Day"
          min="1980-01-01"
          max="2099-12-31"
          value={date}
          onChange={(event) => go(event.currentTarget.value)}
        />
      </div>
      <button
        type="button"
        class="round"
        aria-label="Later day"
        aria-disabled={!later}
        onClick={() => go(later)}
      >
        <Icon name="right" />
      </button>
    </div>
  );
}

export function Timeline({ day, stops, trips }: { day: Day; stops: Stop[]; trips: Trip[] }) {
  const [editing, setEditing] = useState<Stop>();
  const [isDeleting, setDeleting] = useState(false);
  // A trip from a check-in starts at that very moment, so the stop must come first in a tie.
  const rows = [...stops, ...trips].sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
  return (
    <>
      {rows.length ? (
        <ol class="card timeline" aria-label="Timeline">
          {rows.map((row) =>
            "legs" in row ? (
              <TripRow key={`trip ${row.start}`} trip={row} />
            ) : (
              <StopRow key={row.id} stop={row} day={day.day} onEdit={() => setEditing(row)} />
            ),
          )}
        </ol>
      ) : (
        <p class="note">
          {day.track.length
            ? "There is a track on this day, but no stay."
            : "Nothing was recorded on this day. The arrows go to the nearest days that have data."}
        </p>
      )}
      <button type="button" class="button quiet" onClick={() => setDeleting(true)}>
        Delete a span of time
      </button>
      {editing?.visit && (
        <EditVisit
          visit={editing.visit}
          title={editing.title}
          stay={editing.stay}
          onClose={() => setEditing(undefined)}
        />
      )}
      {isDeleting && <DeleteSpan day={day.day} onClose={() => setDeleting(false)} />}
    </>
  );
}

function StopRow({ stop, day, onEdit }: { stop: Stop; day: string; onEdit: () => void }) {
  const { visit, deletion } = stop;
  const lines = <Lines title={stop.title} about={about(stop, day)} />;
  return (
    <li class="row" data-pin={stop.id}>
      <time dateTime={stop.start}>
        {dayOf(stop.start) !== day && <small>{weekday(stop.start)} </small>}
        {clock(stop.start)}
      </time>
      <Badge kind={stop.kind} number={stop.number} />
      {visit ? (
        <a class="plain grow" href={pageOf(visit.place_id)}>
          {lines}
        </a>
      ) : (
        lines
      )}
      {stop.area?.hidden && <span class="tag">Hidden</span>}
      {visit && (
        <button
          type="button"
          class="round quiet"
          aria-label={`Edit the visit to ${stop.title}`}
          onClick={onEdit}
        >
          <Icon name="edit" />
        </button>
      )}
      {deletion && (
        <ActionButton class="button small" act={() => api.undoEdit(deletion.id)}>
          Restore
        </ActionButton>
      )}
    </li>
  );
}

function about({ visit, title, area, start, end, ongoing }: Stop, day: string): string {
  const within = area?.is_named && area.name !== title && `In ${area.name}`;
  const minutes = end ? minutesBetween(start, end) : 0;
  if (!end || minutes < 1) return joinWithDots("Check-in", visit && categoryOf(visit), within);
  const isLive = minutesBetween(end, new Date().toISOString()) < LIVE_MINUTES;
  const until = `, until ${dayOf(end) === day ? "" : `${weekday(end)} `}${clock(end)}`;
  const ending = !ongoing ? until : isLive ? " so far" : ", until the data ends";
  return joinWithDots(`${duration(minutes)}${ending}`, visit && categoryOf(visit), within);
}
