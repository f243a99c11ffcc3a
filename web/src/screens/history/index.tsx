/** One day at a time, a search, a review of any period, the user's areas, and their changes. */
import { useMemo, useState } from "preact/hooks";
import { api } from "../../api";
import type { Position } from "../../api/types";
import { areaName, nameOf } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { areaKind, placeKind } from "../../lib/kinds";
import { route } from "../../lib/state";
import { tabSignal } from "../../lib/stored-signal";
import { addDays, clockIn, dayOf, isUsableDay } from "../../lib/time";
import { MapScreen } from "../../map";
import type { Pin } from "../../map/pins";
import { HistoryEnd } from "../../ui/history-end";
import { Await, Empty, Heading, Problem, StartCollecting, Views } from "../../ui/parts";
import { Areas, numberOf } from "./areas";
import { Changes } from "./changes";
import { linesOf } from "./modes";
import { monthOf, type Period, PeriodPicker } from "./period";
import { loadReview, Review } from "./review";
import { Found, loadFound, SearchBox, sought } from "./search";
import { stopsOf } from "./stops";
import { DayPicker, Timeline } from "./timeline";

const VIEWS = {
  Days: "#/history",
  Review: "#/history/time",
  Areas: "#/history/areas",
  Changes: "#/history/changes",
};
const chosen = tabSignal<Period>("period");
const NO_TRACK: never[] = [];

async function loadDay(date: string) {
  const span = [`${date}T00:00`, `${addDays(date, 1)}T00:00`] as const;
  const [day, trips, edits] = await Promise.all([api.day(date), api.trips(...span), api.edits()]);
  return { day, trips, stops: stopsOf(day, edits) };
}

const spotPin = (spot: Position & { id: string; name: string | null }, index: number): Pin => ({
  id: spot.id,
  lat: spot.lat,
  lon: spot.lon,
  title: areaName(spot.name ?? "Unnamed place"),
  kind: areaKind(spot.name),
  number: numberOf(index),
});

export function History() {
  const view = route.value[1] ?? "";
  const current = Math.max(0, Object.values(VIEWS).indexOf(`#/history/${view}`));
  const [isSearch, isAreas] = [view === "search", view === "areas"];
  const isDays = current === 0 && !isSearch;
  const [selected, setSelected] = useState<string>();
  const overview = useLoad(api.overview);
  const me = overview.data;
  const [zone, latest] = [me?.zone ?? null, me?.last_day];
  const date = !isDays ? null : isUsableDay(view) ? view : latest;
  const day = useLoad(async () => (date ? loadDay(date) : undefined), date);
  const areas = useLoad(async () => (isAreas ? api.areas() : undefined), isAreas);
  const text = isSearch ? sought.value : null;
  const found = useLoad(async () => (text === null ? undefined : loadFound(text)), text);
  const period = view === "time" && latest ? (chosen.value ?? monthOf(latest)) : undefined;
  const isOrdered = period && period.first <= period.last;
  const review = useLoad(async () => (isOrdered ? loadReview(period) : undefined), period);
  const lines = useMemo(() => day.data?.trips.flatMap(linesOf), [day.data]);
  const pins = isDays
    ? (day.data?.stops ?? [])
    : isSearch
      ? (found.data ?? []).map((one) => ({ ...one, title: nameOf(one), kind: placeKind(one) }))
      : ((period ? review.data?.places : areas.data) ?? []).map(spotPin);
  return (
    <MapScreen
      me={me}
      pins={pins}
      track={isDays ? (day.data?.day.track ?? NO_TRACK) : undefined}
      lines={lines}
      selected={selected}
      onSelect={setSelected}
    >
      <Heading title="History" />
      <Views links={VIEWS} current={current} />
      {current === 0 && latest && <SearchBox isSearching={isSearch} />}
      {isAreas ? (
        <Await loaded={areas}>{(all) => <Areas areas={all} />}</Await>
      ) : view === "changes" ? (
        <Changes zone={zone} />
      ) : isSearch ? (
        <Found found={found} />
      ) : period && latest ? (
        <>
          <PeriodPicker
            period={period}
            today={dayOf(clockIn(zone))}
            latest={latest}
            onChange={(next) => (chosen.value = next)}
          />
          <Problem text={isOrdered ? null : "The last day must not be before the first."} />
          {isOrdered && <Await loaded={review}>{(all) => <Review {...all} />}</Await>}
        </>
      ) : date ? (
        <>
          {/^\d/.test(view) && view !== date && (
            <p class="note">There is no such day, so this is your latest.</p>
          )}
          <DayPicker date={date} day={day.stale ? undefined : day.data?.day} zone={zone} />
          {date === latest && <HistoryEnd me={me} />}
          <Await loaded={day}>{(all) => <Timeline key={all.day.day} {...all} />}</Await>
        </>
      ) : (
        <Await loaded={overview}>
          {() => (
            <Empty
              icon="history"
              title="No history yet"
              text="Your days will appear here, with the way you went and where you stayed."
            >
              <StartCollecting />
            </Empty>
          )}
        </Await>
      )}
    </MapScreen>
  );
}
