/** Looking back at a period: travel by mode, time at each place, towns, and changes of habit. */
import { api } from "../../api";
import type { Summary, TimeSpent } from "../../api/types";
import { areaName, count, distance, joinWithDots } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { useUnfolded } from "../../lib/page-memory";
import { addDays, duration } from "../../lib/time";
import { pageOf } from "../../places/card";
import { VisitRows } from "../../places/visit-rows";
import { Await, Lines, Section } from "../../ui/parts";
import { WAYS } from "./modes";
import type { Period } from "./period";

const AT_FIRST = 10;
/** A visit that began so long before a period may still reach into it. */
const LONGEST_STAY_DAYS = 60;

const spanOf = ({ first, last }: Period) =>
  [`${first}T00:00`, `${addDays(last, 1)}T00:00`] as const;

export async function loadReview(period: Period) {
  const span = spanOf(period);
  const [summary, places] = await Promise.all([api.summary(...span), api.timeSpent(...span)]);
  return { period, summary, places };
}

export const titleOf = ({ name }: TimeSpent) => areaName(name ?? "Unnamed place");

// Hours add up better than days, which `duration` turns to.
const length = (hours: number) =>
  hours < 10 ? duration(hours * 60) : `${Math.round(hours).toLocaleString()} h`;

function Bar({ share }: { share: number }) {
  return <span class="bar" style={{ width: `${Math.max(1, 100 * share)}%` }} />;
}

export function Review({ period, summary, places }: Awaited<ReturnType<typeof loadReview>>) {
  const [isWhole, setWhole] = useUnfolded("places");
  if (!places.length && !summary.trips)
    return <p class="note">There are no visits on these days.</p>;
  const fresh = new Set(summary.new_places.map(({ id }) => id));
  const size = (one: TimeSpent) => (places[0]?.hours ? one.hours : one.visits);
  const largest = Math.max(...places.map(size));
  const totals = [
    [distance(summary.distance_m), "travelled"],
    [places.length.toLocaleString(), places.length === 1 ? "place" : "places"],
    [fresh.size.toLocaleString(), "new"],
  ];
  return (
    <>
      <ul class="card totals" aria-label="Totals">
        {totals.map(([figure, name]) => (
          <li key={name}>
            <strong>{figure}</strong> <span class="soft">{name}</span>
          </li>
        ))}
      </ul>
      <Travel modes={summary.modes} />
      <Section icon="pin" title="Places">
        <ul class="rows" aria-label="Time spent">
          {places.slice(0, isWhole ? undefined : AT_FIRST).map((one, index) => (
            <PlaceRow
              key={one.id}
              spent={one}
              number={index + 1}
              isNew={fresh.has(one.id) && fresh.size < places.length}
              share={size(one) / largest}
              period={period}
            />
          ))}
        </ul>
        {!isWhole && places.length > AT_FIRST && (
          <button type="button" class="button small" onClick={() => setWhole(true)}>
            {`Show all ${count(places.length, "place")}`}
          </button>
        )}
      </Section>
      <TownsAndRoutines summary={summary} />
    </>
  );
}

function Travel({ modes }: { modes: Summary["modes"] }) {
  return modes.length ? (
    <Section icon="vehicle" title="Travel">
      <ul class="rows" aria-label="Distance by mode">
        {modes.map(({ mode, distance_m, duration_s, trips }) => (
          <li key={mode} class={`mode-${mode}`}>
            <div class="row">
              <Lines
                title={WAYS[mode]}
                about={joinWithDots(
                  count(trips, "trip"),
                  duration_s > 0 && length(duration_s / 3600),
                )}
              />
              <span class="tag">{distance(distance_m)}</span>
            </div>
            <Bar share={distance_m / (modes[0]?.distance_m || 1)} />
          </li>
        ))}
      </ul>
    </Section>
  ) : null;
}

interface RowProps {
  spent: TimeSpent;
  /** That of its pin. */
  number: number;
  isNew: boolean;
  share: number;
  period: Period;
}

function PlaceRow({ spent, number, isNew, share, period }: RowProps) {
  const [isOpen, setOpen] = useUnfolded(`place ${spent.id}`);
  return (
    <li data-pin={spent.id}>
      <button
        type="button"
        class="row wrapping"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <span class="rank soft">{number}</span>
        <Lines
          title={titleOf(spent)}
          about={joinWithDots(count(spent.visits, "visit"), isNew && "New")}
        />
        {spent.hours > 0 && <span class="tag">{length(spent.hours)}</span>}
      </button>
      <Bar share={share} />
      {isOpen && <VisitsDuring id={spent.id} period={period} />}
    </li>
  );
}

function VisitsDuring({ id, period }: { id: string; period: Period }) {
  const [since, until] = spanOf(period);
  const early = `${addDays(period.first, -LONGEST_STAY_DAYS)}T00:00`;
  const visits = useLoad(() => api.visitsAt(id, early, until), [id, period]);
  return (
    <Await loaded={visits}>
      {(found) => (
        <>
          <VisitRows
            visits={found.filter(
              ({ time, end }) => time >= since || (end ?? "").slice(0, 16) > since,
            )}
          />
          <a href={pageOf(id)}>More about this place</a>
        </>
      )}
    </Await>
  );
}

function TownsAndRoutines({ summary }: { summary: Summary }) {
  const { towns, routines_begun: begun, routines_ended: ended } = summary;
  const changes = [
    ...begun.map((one) => ({ title: one.description, about: "Began" })),
    ...ended.map((one) => ({ title: one.description, about: "Ended" })),
  ];
  const named = towns.map(({ name, lat, lon, days, is_new }) => ({
    title: name ?? `Around ${lat.toFixed(1)}°, ${lon.toFixed(1)}°`,
    about: joinWithDots(count(days, "day"), is_new && "For the first time"),
  }));
  const list = (icon: "map" | "routines", title: string, rows: typeof changes) => (
    <Section icon={icon} title={title}>
      <ul class="rows">
        {rows.map((row) => (
          <li key={row.title + row.about}>
            <Lines {...row} />
          </li>
        ))}
      </ul>
    </Section>
  );
  return (
    <>
      {named.length > 1 && list("map", "Towns", named)}
      {changes.length > 0 && list("routines", "Routines", changes)}
    </>
  );
}
