/** The way between two visits, whose mode can be corrected. */
import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Trip, Way } from "../../api/types";
import { count, distance, joinWithDots } from "../../lib/format";
import { clock, duration } from "../../lib/time";
import { FormDialog } from "../../ui/dialog";
import { Icon } from "../../ui/icon";
import { toast } from "../../ui/toast";
import { WAYS, wayOf } from "./modes";

export function TripRow({ trip }: { trip: Trip }) {
  const [isCorrecting, setCorrecting] = useState(false);
  const known = [...new Set(trip.legs.map(wayOf))].filter((way) => way !== "unknown");
  const ways = known.map((way) => WAYS[way]).join(", ") || WAYS.unknown;
  const about = trip.inferred
    ? joinWithDots(
        trip.mode !== "unknown" && ways,
        `${distance(trip.distance_m)} in a straight line`,
      )
    : joinWithDots(ways, distance(trip.distance_m), duration(Math.max(1, trip.duration_s / 60)));
  return (
    <li class={`row trip mode-${trip.mode}`}>
      <span class="mode">
        <Icon name={trip.mode} />
      </span>
      <span class="soft grow">{about}</span>
      <button
        type="button"
        class="round quiet"
        aria-label={`Correct the trip at ${clock(trip.start)}`}
        onClick={() => setCorrecting(true)}
      >
        <Icon name="edit" />
      </button>
      {isCorrecting && <CorrectModes trip={trip} onClose={() => setCorrecting(false)} />}
    </li>
  );
}

function CorrectModes({ trip, onClose }: { trip: Trip; onClose: () => void }) {
  async function submit(field: (name: string) => string) {
    let most = 0;
    for (const leg of trip.legs.filter((one) => field(one.start) !== wayOf(one))) {
      const done = await api.correctMode(leg.start, field(leg.start) as Way);
      most = Math.max(most, done.trips_changed);
    }
    if (most > 1) toast(`Changed this trip, and ${count(most - 1, "later one")} on that route.`);
  }
  return (
    <FormDialog title="How did you travel?" verb="Save" submit={submit} onClose={onClose}>
      {trip.legs.map((leg) => (
        <label key={leg.start} class="field">
          {`${clock(leg.start)} to ${clock(leg.end)}, ${distance(leg.distance_m)}`}
          <select name={leg.start}>
            {Object.entries(WAYS).map(([way, name]) => (
              <option key={way} value={way} selected={way === wayOf(leg)}>
                {name}
              </option>
            ))}
          </select>
        </label>
      ))}
      <p class="soft">Later trips that look alike follow. You can undo this under Changes.</p>
    </FormDialog>
  );
}
