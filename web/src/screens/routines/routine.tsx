import type { Routine } from "../../api/types";
import { joinWithDots, percent } from "../../lib/format";
import { areaKind } from "../../lib/kinds";
import { clock, dayName, roughDuration, shortDate } from "../../lib/time";
import { Badge } from "../../ui/icon";

const STATES = { hit: "Came", miss: "Missed", unobserved: "No data" };

export function Legend() {
  return (
    <p class="legend soft">
      {Object.entries(STATES).map(([state, name]) => (
        <span key={state}>
          <span class={`cell ${state}`} /> {name}
        </span>
      ))}
    </p>
  );
}

export function RoutineCard({ routine, number }: { routine: Routine; number?: number }) {
  const { next_arrival: next, stay_minutes: stay, ended } = routine;
  const days = Object.entries(routine.calendar);
  const total = (state: string) => days.filter((day) => day[1] === state).length;
  const [hits, misses] = [total("hit"), total("miss")];
  const [first, last] = [days[0]?.[0], days.at(-1)?.[0]];
  return (
    <li class="card routine" data-pin={routine.area_id}>
      <div class="row">
        <Badge kind={areaKind(routine.area_name)} number={number} />
        <h2 class="grow">
          <button type="button">{routine.description}</button>
        </h2>
      </div>
      <div
        class="strip"
        role="img"
        aria-label={`Came on ${hits} days, missed ${misses}, and no data for ${total("unobserved")}`}
      >
        {days.map(([day, state]) => (
          <span key={day} class={`cell ${state}`} title={`${shortDate(day)}: ${STATES[state]}`} />
        ))}
      </div>
      <p class="spread soft">
        <span>{first && last && `${shortDate(first)} – ${shortDate(last)}`}</span>
        <span>{`Came ${hits} of ${hits + misses} times`}</span>
      </p>
      <p class="spread">
        <span class={`tag ${ended || !next ? "" : "tinted"}`}>
          {next && !ended
            ? `Next: ${dayName(next)}${routine.time_known ? ` at ${clock(next)}` : ""}`
            : `${ended ? "Ended" : "Last seen"} ${shortDate(routine.until)}`}
        </span>
        <span class="soft">
          {joinWithDots(
            !ended && next && `${percent(routine.probability)} likely`,
            stay ? `for about ${roughDuration(stay)}` : null,
          )}
        </span>
      </p>
    </li>
  );
}
