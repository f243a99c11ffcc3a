/** Finds a place by name or nearness. */

import { latLng } from "leaflet";
import { useState } from "preact/hooks";
import { api } from "../api";
import type { LatLon, Place } from "../api/types";
import { categoryOf, distanceFrom, joinWithDots, nameOf } from "../lib/format";
import { useAction, useLoad } from "../lib/hooks";
import { placeKind } from "../lib/kinds";
import { type Here, here, hereIfAllowed, locate, originName, timesLocated } from "../lib/position";
import { tabSignal } from "../lib/stored-signal";
import { Dialog } from "./dialog";
import { Badge } from "./icon";
import { LocateButton } from "./locate";
import { Await, Lines, Problem, Working } from "./parts";

const RETRY_MS = 10 * 60_000;
/** A place that is added again, after a lost reply, must get the same position to be the same. */
const lastAdded = tabSignal<Here & { name: string }>("added-place");

interface Props {
  title: string;
  /** Where a past visit was. Without it, the question is where the user is now. */
  spot?: LatLon;
  lastStop?: LatLon;
  pick: (place: Place) => Promise<unknown>;
  onClose: () => void;
}

async function positionFor(name: string): Promise<LatLon> {
  const last = lastAdded.value;
  if (last?.name === name && Date.now() - last.atMs < RETRY_MS) return last.at;
  lastAdded.value = { ...(await locate()), name };
  return lastAdded.value.at;
}

export function PlacePicker({ title, spot, lastStop, pick, onClose }: Props) {
  const [text, setText] = useState("");
  const found = useLoad(async () => {
    const from = spot ? undefined : await hereIfAllowed();
    const near = spot ?? from?.at ?? lastStop;
    const origin = spot ? "that visit" : originName(from);
    return { places: await api.search({ text, near, limit: 20 }), near, origin };
  }, [text, timesLocated.value]);
  const { run, busy, error } = useAction();
  const name = text.trim();
  const add = async () =>
    pick(await api.addPlace(name, spot ?? (await positionFor(name)))).then(onClose);
  return (
    <Dialog title={title} onClose={onClose}>
      <label class="field">
        Name or category
        <input
          type="search"
          maxLength={100}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      {!spot && !here.value && found.data && <LocateButton />}
      <Problem text={error} />
      {busy && <Working text="Saving…" />}
      {/* Above the list, where a phone's keyboard does not cover it. */}
      {name ? (
        <button
          type="button"
          class="button small tinted"
          aria-disabled={busy}
          onClick={() => run(add)}
        >
          {`Add “${name}” as a new place`}
        </button>
      ) : (
        <p class="soft">If it is missing, type its name to add it. Only you will see it.</p>
      )}
      <div class="results">
        <Await loaded={found}>
          {({ places, near, origin }) =>
            places.length ? (
              <ul class="rows">
                {places.map((place) => (
                  <li key={place.id}>
                    <button
                      type="button"
                      class="row"
                      aria-disabled={busy}
                      onClick={() => run(() => pick(place).then(onClose))}
                    >
                      <Badge kind={placeKind(place)} />
                      <Lines
                        title={nameOf(place)}
                        about={joinWithDots(
                          categoryOf(place),
                          near &&
                            distanceFrom(latLng(near).distanceTo([place.lat, place.lon]), origin),
                        )}
                      />
                    </button>
                  </li>
                ))}
              </ul>
            ) : (
              <p class="soft">No place matches.</p>
            )
          }
        </Await>
      </div>
    </Dialog>
  );
}
