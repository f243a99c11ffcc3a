/** What Discover's views share: the map, the heading, and the links between them. */
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Entry } from "../../api/guide";
import type { LatLon, Overview } from "../../api/types";
import { listOf } from "../../lib/format";
import { useTick } from "../../lib/hooks";
import { type Here, whereYouAre } from "../../lib/position";
import { MapScreen } from "../../map";
import { pinsOf } from "../../places/card";
import { Icon } from "../../ui/icon";
import { LocateButton } from "../../ui/locate";
import { Heading, Views } from "../../ui/parts";
import { group } from "./state";

const VIEWS = { Places: "#/discover", Plan: "#/discover/plan", Saved: "#/discover/saved" };

export type ViewProps = { me: Overview | undefined };

interface Props extends ViewProps {
  view: keyof typeof VIEWS | "Similar";
  /** What the list is for, unless it is for the device's position. */
  about: string;
  from?: Here;
  entries: Entry[] | undefined;
  isLoading: boolean;
  children: (selected: string | undefined) => ComponentChildren;
}

export function Frame({ me, view, about, from, entries = [], isLoading, children }: Props) {
  const [chosen, setChosen] = useState<string>();
  const mapped = useRef({ entries, from }); // kept while the next list loads, so that the map stays
  if (!isLoading) mapped.current = { entries, from };
  const pins = pinsOf(mapped.current.entries);
  const selected = pins.find((pin) => pin.id === chosen)?.id;
  useTick(30_000); // the position ages
  return (
    <MapScreen
      me={me}
      pins={pins}
      path={view === "Plan" ? pins.map((pin): LatLon => [pin.lat, pin.lon]) : undefined}
      you={mapped.current.from?.at}
      selected={selected}
      onSelect={setChosen}
    >
      <Heading title="Discover" about={isLoading ? "" : from ? `Near ${whereYouAre(from)}` : about}>
        {view !== "Similar" && <LocateButton brief />}
      </Heading>
      <Views links={VIEWS} current={Object.keys(VIEWS).indexOf(view)} />
      {(view === "Places" || view === "Plan") && group.value.length > 0 && (
        <p class="note row">
          <span class="grow">For you and {listOf(group.value)}</span>
          <button type="button" class="button small" onClick={() => (group.value = [])}>
            <Icon name="close" />
            Just me
          </button>
        </p>
      )}
      {children(selected)}
    </MapScreen>
  );
}

export function Unlocated() {
  return (
    <>
      <p class="soft">With no visits yet, nextstop does not know where you are.</p>
      <LocateButton />
    </>
  );
}
