/** The first run: from an empty account to a named suggestion, one step at a time. */
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { api } from "../../api";
import { guide } from "../../api/guide";
import type { Overview } from "../../api/types";
import { count } from "../../lib/format";
import { useHeld } from "../../lib/held";
import { useLoad, useTick } from "../../lib/hooks";
import { freshHere, here, originName, timesLocated } from "../../lib/position";
import { route } from "../../lib/state";
import { shortDate } from "../../lib/time";
import { PlaceList } from "../../places/card";
import { withFeedback } from "../../places/feedback";
import { LocateButton } from "../../ui/locate";
import { Await, Empty, Heading } from "../../ui/parts";
import { Import } from "../collect/import";
import { Trackers } from "../collect/trackers";
import { received } from "../friends/received";
import { Legend, RoutineCard } from "../routines/routine";
import { fetchesDone, placeFetch } from "./place-fetch";
import { Taste } from "./taste";
import { ENOUGH_PLACES, Towns, useTowns } from "./town-places";

const STEPS = [
  { path: "history", name: "History", title: "Welcome", Step: BringHistory },
  { path: "places", name: "Places", title: "Name your stops", Step: GetPlaces },
  { path: "likes", name: "Likes", title: "What do you like?", Step: GiveTaste },
  { path: "routines", name: "Routines", title: "Your routines", Step: SeeRoutines },
  { path: "suggestion", name: "Go", title: "Worth a try", Step: FirstSuggestion },
] as const;
const WATCH_MS = 5000;
const SHOWN = 3;

/** With no screen in the address, an empty account opens on the first run. */
/** From the address itself, since `route` follows it only with the next event. */
const hasChosen = () => /^#\/./.test(location.hash);

export function Opening() {
  useEffect(() => {
    let isWanted = true;
    api
      .overview()
      .then(
        (me) => (me.visits || me.fixes ? "next" : "start"),
        () => "next",
      )
      .then(
        (path) =>
          isWanted && !hasChosen() && location.replace(`#/${received.value ? "friends" : path}`),
      );
    return () => void (isWanted = false);
  }, []);
  return (
    <div class="page" aria-busy="true">
      <div class="placeholder" />
    </div>
  );
}

export function Start() {
  const step = STEPS.find((one) => one.path === route.value[1]) ?? STEPS[0];
  const index = STEPS.indexOf(step);
  return (
    <div class="page start" key={step.path}>
      <div class="stack">
        <Heading title={step.title} about={`Step ${index + 1} of ${STEPS.length}`} />
        <nav class="steps" aria-label="Steps">
          {STEPS.map(({ path, name }, at) => (
            <a
              key={path}
              href={`#/start/${path}`}
              class={at <= index ? "reached" : ""}
              aria-current={at === index ? "step" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        <step.Step />
      </div>
    </div>
  );
}

function Onward(props: { to: string; isReady?: boolean; children: ComponentChildren }) {
  return (
    <a class={`button ${props.isReady ? "primary" : ""}`} href={`#/${props.to}`}>
      {props.children}
    </a>
  );
}

function summary({ visits, fixes, first_day, last_day }: Overview): string {
  if (!visits)
    return `${count(fixes, "GPS fix", "GPS fixes")} so far. Stay in one spot for a while, and it becomes a visit.`;
  return `You have ${count(visits, "visit")}, from ${shortDate(first_day ?? "")} to ${shortDate(last_day ?? "")}.`;
}

function BringHistory() {
  const me = useLoad(api.overview, null, useTick(WATCH_MS)).data; // a tracker may report at any time
  const hasData = Boolean(me?.visits || me?.fixes);
  return (
    <>
      <p>
        nextstop learns from where you have been. Bring an export, or connect a tracker app. Both
        stay on this server.
      </p>
      <div role="status">{me && hasData && <p class="note">{summary(me)}</p>}</div>
      {hasData && (
        <Onward to="start/places" isReady>
          Continue
        </Onward>
      )}
      <Import />
      <Trackers />
      {!hasData && <Onward to="start/places">Go on without a history</Onward>}
    </>
  );
}

function GetPlaces() {
  const towns = useTowns();
  const isReady =
    placeFetch.value?.state === "done" || (towns.data?.items[0]?.places ?? 0) >= ENOUGH_PLACES;
  return (
    <>
      <p>Places give your stops their names, and are what nextstop suggests.</p>
      <Towns towns={towns} />
      <Onward to="start/likes" isReady={isReady}>
        {isReady ? "Continue" : "Skip for now"}
      </Onward>
    </>
  );
}

function GiveTaste() {
  return (
    <>
      <Taste />
      <div class="onward">
        <Onward to="start/routines" isReady>
          Continue
        </Onward>
      </div>
    </>
  );
}

function SeeRoutines() {
  const found = useLoad(() => Promise.all([api.routines(), api.overview()]));
  return (
    <>
      <Await loaded={found}>
        {([routines, me]) =>
          routines.length ? (
            <>
              <p>{`nextstop found ${count(routines.length, "routine")}.${routines.length > SHOWN ? " Here are the first few." : ""}`}</p>
              <Legend />
              <ul class="stack" aria-label="Routines">
                {routines.slice(0, SHOWN).map((routine) => (
                  <RoutineCard key={routine.area_id + routine.description} routine={routine} />
                ))}
              </ul>
            </>
          ) : (
            <Empty
              icon="routines"
              title="No routines yet"
              text={`${me.visits ? `${summary(me)} ` : ""}A routine shows once you have come back to a spot on a regular beat for a few weeks. Suggestions need not wait for that.`}
            />
          )
        }
      </Await>
      <div class="onward">
        <Onward to="start/suggestion" isReady>
          Continue
        </Onward>
      </div>
    </>
  );
}

function FirstSuggestion() {
  const found = useHeld(async () => {
    const from = await freshHere();
    const { items } = await withFeedback(() => guide.discover({ n: SHOWN, near: from?.at }));
    return { places: items, from };
  }, [timesLocated.value, fetchesDone.value]);
  return (
    <>
      <Await loaded={found}>
        {({ places, from }) =>
          places.length ? (
            <>
              <p>
                Places that you have not been to. Like or dislike them, and the next list learns.
              </p>
              <PlaceList label="Suggestions" entries={places} origin={originName(from)} />
            </>
          ) : (
            <Empty
              icon="discover"
              title="Nothing to suggest yet"
              text="No place that is new to you, and not closed now, is known nearby."
            >
              <Onward to="start/places">Get places</Onward>
            </Empty>
          )
        }
      </Await>
      {!here.value && found.data?.places.every((place) => place.distance_m === null) && (
        <LocateButton />
      )}
      <Onward to="discover" isReady>
        Discover more
      </Onward>
    </>
  );
}
