/** The next arrival that is forecast, when to leave for it, and what lies on the way. */
import { latLng } from "leaflet";
import { api } from "../../api";
import { type Entry, guide } from "../../api/guide";
import type { Arrival, LatLon } from "../../api/types";
import { areaName, categoryOf, distance, joinWithDots, nameOf, percent } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { areaKind } from "../../lib/kinds";
import { clock, dayName, minutesBetween } from "../../lib/time";
import { pageOf } from "../../places/card";
import { useShown } from "../../places/shown";
import { Directions } from "../../ui/directions";
import { Badge } from "../../ui/icon";
import { Lines } from "../../ui/parts";

const SHOWN = 2;
const NEXT_DOOR_M = 300;

const isAhead = (time: string) => minutesBetween(new Date().toISOString(), time) > 0;

async function load(position: LatLon): Promise<[Arrival, Entry[]] | undefined> {
  const next = (await api.soon()).find((one) => one.time_known && isAhead(one.time));
  if (!next) return undefined;
  const to: LatLon = [next.lat, next.lon];
  if (!next.leave_from && latLng(position).distanceTo(to) < NEXT_DOOR_M) return [next, []];
  const [from, at] = [next.leave_from ?? position, next.leave_at ?? next.time];
  const found = await guide.discover({ n: SHOWN, along: [from, to], at }).catch(() => undefined);
  return [next, found?.items ?? []];
}

function whenToLeave({ leave_at: at, leave_from: from }: Arrival): string | undefined {
  if (!at) return undefined;
  return `Leave${from ? ` ${from}` : ""} ${isAhead(at) ? `at ${clock(at)}` : "now"}`;
}

export function NextArrival({ position }: { position: LatLon }) {
  const found = useLoad(() => load(position));
  const [next, onTheWay = []] = found.data ?? [];
  if (!next) return <div hidden aria-busy={found.busy} />;
  const leave = whenToLeave(next);
  return (
    <section class="card next-arrival" aria-label="Next arrival">
      <div class="row">
        <Badge kind={areaKind(next.area_name)} />
        <div class="lines grow">
          <h2>{next.place_kind ? next.description : areaName(next.area_name)}</h2>
          <span class="soft">
            {joinWithDots(dayName(next.time), `${percent(next.probability)} likely`)}
          </span>
          {leave && <span>{leave}</span>}
        </div>
        <time class="chance" dateTime={next.time}>
          {clock(next.time)}
        </time>
      </div>
      {onTheWay.length > 0 && (
        <>
          <h3>On the way</h3>
          <ul class="rows">
            {onTheWay.map((place) => (
              <OnTheWay key={place.place_id} place={place} />
            ))}
          </ul>
        </>
      )}
    </section>
  );
}

function OnTheWay({ place }: { place: Entry }) {
  const extra = place.detour_m ?? 0;
  const detour = extra < 5 ? "No detour" : `${distance(extra)} detour`;
  return (
    <li class="row" ref={useShown(place.place_id, place.request_id)}>
      <a class="row plain grow" href={pageOf(place.place_id)}>
        <Badge kind={place.kind} />
        <Lines title={nameOf(place)} about={joinWithDots(categoryOf(place), detour)} />
      </a>
      <Directions to={place} brief />
    </li>
  );
}
