import { api } from "../../api";
import type { Arrival } from "../../api/types";
import {
  areaName,
  categoryOf,
  count,
  distance,
  joinWithDots,
  nameOf,
  percent,
} from "../../lib/format";
import { areaKind, placeKind } from "../../lib/kinds";
import { addDays, clock, dayName, dayOf, roughDuration, todayAt, weekday } from "../../lib/time";
import { Directions } from "../../ui/directions";
import { Badge, Icon } from "../../ui/icon";
import { Lines } from "../../ui/parts";

interface Props {
  week: Arrival[];
  day: string;
  onDay: (day: string) => void;
  numberOf: (arrival: Arrival) => number | undefined;
}

export function Week({ week, day, onDay, numberOf }: Props) {
  const today = todayAt(week[0]?.time ?? "");
  const on = (date: string) => week.filter(({ time }) => dayOf(time) === date);
  return (
    <>
      <fieldset class="days" aria-label="Day">
        {Array.from({ length: 8 }, (_, ahead) => addDays(today, ahead)).map((date) => (
          <button
            key={date}
            type="button"
            aria-pressed={date === day}
            title={count(on(date).length, "arrival")}
            onClick={() => onDay(date)}
          >
            <small>{weekday(date)}</small>
            <strong>{Number(date.slice(8))}</strong>
            <span aria-hidden="true">{"•".repeat(Math.min(4, on(date).length))}</span>
          </button>
        ))}
      </fieldset>
      <h2>{dayName(day, today)}</h2>
      {on(day).length === 0 && <p class="soft">No arrival is forecast for this day.</p>}
      {on(day).map((arrival) => (
        <ArrivalCard
          key={arrival.area_id + arrival.time}
          arrival={arrival}
          number={numberOf(arrival)}
        />
      ))}
      <a class="button" href={api.calendarUrl()} download="nextstop.ics">
        <Icon name="download" />
        Save the week to a calendar
      </a>
    </>
  );
}

function ArrivalCard({ arrival, number }: { arrival: Arrival; number?: number }) {
  const stay = arrival.stay_minutes ? `for about ${roughDuration(arrival.stay_minutes)}` : null;
  return (
    <article class="card arrival" data-pin={arrival.area_id}>
      <div class="row">
        <Badge kind={areaKind(arrival.area_name)} number={number} />
        <Lines
          title={areaName(arrival.area_name)}
          about={joinWithDots(`${percent(arrival.probability)} likely`, stay)}
        />
        {arrival.time_known && (
          <time class="chance" dateTime={arrival.time}>
            {clock(arrival.time)}
          </time>
        )}
      </div>
      <ul class="why soft" aria-label="Why">
        <li>
          {arrival.time_known
            ? `Usually between ${clock(arrival.earliest)} and ${clock(arrival.latest)}`
            : "At no set time"}
        </li>
        {arrival.reasons.map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
      </ul>
      {arrival.places.length > 0 && <h3>Worth a try nearby</h3>}
      <ul class="rows">
        {arrival.places.map((place) => (
          <li key={place.place_id} class="row" data-pin={place.place_id}>
            <Badge kind={placeKind(place)} />
            <Lines
              title={nameOf(place)}
              about={joinWithDots(
                categoryOf(place),
                place.distance_m !== null && distance(place.distance_m),
              )}
            />
            <Directions to={place} brief />
          </li>
        ))}
      </ul>
    </article>
  );
}
