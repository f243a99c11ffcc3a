import { latLng } from "leaflet";
import { api } from "../../api";
import { guide } from "../../api/guide";
import { useHeld } from "../../lib/held";
import { freshHere, originName, timesLocated } from "../../lib/position";
import { tabSignal } from "../../lib/stored-signal";
import { entryOf, PlaceList } from "../../places/card";
import { loadFeedback, type Verdict } from "../../places/feedback";
import { Chip } from "../../ui/chips";
import { Await, Empty } from "../../ui/parts";
import { Frame, type ViewProps } from "./frame";
import { SavedPlans } from "./saved-plans";

const LISTS: Record<Verdict, { name: string; about: string }> = {
  save: { name: "Saved", about: "Tap a place's bookmark to keep it here." },
  like: { name: "Liked", about: "Like a place to see more of its kind." },
  dislike: { name: "Disliked", about: "A disliked place is no longer suggested." },
};
const chosen = tabSignal<Verdict>("saved-list", "save");

/** The nearest first. */
async function load(kind: Verdict) {
  const [said, me, from] = await Promise.all([loadFeedback(), api.overview(), freshHere()]);
  const places = await guide.asOfNow(said.flatMap((one) => (one.kind === kind ? one.place : [])));
  const origin = from?.at ?? me.position;
  const entries = places.map((place) =>
    entryOf(place, origin && latLng(origin).distanceTo([place.lat, place.lon])),
  );
  return { from, entries: entries.sort((a, b) => (a.distance_m ?? 0) - (b.distance_m ?? 0)) };
}

/** A place that is taken off a list stays on screen, so that a slip can be mended. */
export function Saved({ me }: ViewProps) {
  const kind = chosen.value;
  const { name, about } = LISTS[kind];
  const found = useHeld(() => load(kind), [kind, timesLocated.value]);
  return (
    <Frame
      me={me}
      view="Saved"
      about="Your own lists"
      from={found.data?.from}
      entries={found.data?.entries}
      isLoading={found.busy}
    >
      {(selected) => (
        <>
          <SavedPlans />
          <fieldset class="chips" aria-label="Lists">
            {(Object.keys(LISTS) as Verdict[]).map((one) => (
              <Chip
                key={one}
                text={LISTS[one].name}
                on={one === kind}
                onClick={() => (chosen.value = one)}
              />
            ))}
          </fieldset>
          <Await loaded={found}>
            {({ entries, from }) =>
              entries.length ? (
                <PlaceList
                  label={`${name} places`}
                  entries={entries}
                  selected={selected}
                  origin={originName(from)}
                />
              ) : (
                <Empty icon={kind} title={`Nothing ${name.toLowerCase()} yet`} text={about} />
              )
            }
          </Await>
        </>
      )}
    </Frame>
  );
}
