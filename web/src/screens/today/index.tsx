/** The first screen: a box to ask in, the next arrival, and where the user may go next. */
import { useRef, useState } from "preact/hooks";
import { api } from "../../api";
import type { Overview, Recommendation, RecommendRequest } from "../../api/types";
import { nameOf, percent } from "../../lib/format";
import { useLoad, useTick } from "../../lib/hooks";
import { DESTINATIONS } from "../../lib/kinds";
import { freshHere, here, originName, timesLocated, whereYouAre } from "../../lib/position";
import { tabSignal } from "../../lib/stored-signal";
import { ago, clockIn } from "../../lib/time";
import { MapScreen } from "../../map";
import { Credit, PlaceCard, pinsOf } from "../../places/card";
import { ActionButton } from "../../ui/action-button";
import { Directions } from "../../ui/directions";
import { HistoryEnd } from "../../ui/history-end";
import { Icon } from "../../ui/icon";
import { LocateButton } from "../../ui/locate";
import { Await, Empty, Heading, StartCollecting } from "../../ui/parts";
import { PlacePicker } from "../../ui/place-picker";
import { toast } from "../../ui/toast";
import { AskBox } from "../discover/asking";
import { TownPlaces } from "../start/town-places";
import { NextArrival } from "./arrival";
import {
  checkInAt,
  forget,
  isSecondTap,
  type NamedCheckIn,
  send,
  takeBack,
  unanswered,
} from "./check-in";
import { Filters } from "./filters";
import { TodayViews } from "./views";

const filters = tabSignal<RecommendRequest>("filters");

/** A filter that can no longer be met is left out, and not refused. */
function stillPossible(me: Overview | undefined): RecommendRequest {
  const { at, radius_km, ...rest } = filters.value ?? {};
  return {
    ...rest,
    at: at && at >= clockIn(me?.zone) ? at : undefined,
    radius_km: here.value || me?.position ? radius_km : undefined,
  };
}

async function load() {
  const [me, from] = await Promise.all([api.overview(), freshHere()]);
  const request = stillPossible(me);
  // With nothing to go by, the nearest place may well be a car park.
  const kinds = me.visits || request.category ? undefined : DESTINATIONS;
  const { items } = await api.recommend({ ...request, kinds, near: from?.at });
  return { items, from, request };
}

export function Today() {
  const [selected, setSelected] = useState<string>();
  const [isPicking, setPicking] = useState(false);
  const list = useRef<HTMLOListElement>(null);
  const me = useLoad(api.overview).data;
  const answer = useLoad(load, [filters.value, timesLocated.value]);
  const { items = [], from } = answer.data ?? {};
  const origin = from?.at ?? me?.position ?? undefined;
  const pins = pinsOf(items);
  useTick(30_000); // the position ages

  const checkIn = (placeId: string, name: string) => checkInAt(placeId, name).then(showCheckIn);

  function showCheckIn(made: NamedCheckIn) {
    setSelected(undefined);
    list.current?.focus({ preventScroll: true }); // the card that had the focus may go
    list.current?.closest(".panel")?.scrollTo(0, 0);
    toast(`Checked in at ${made.name}.`, () => takeBack(made));
  }

  async function dismiss(place: Recommendation) {
    await api.dismiss(place.place_id);
    list.current?.focus({ preventScroll: true });
    toast(`${nameOf(place)} will not be suggested again.`, () => api.undismiss(place.place_id));
  }

  return (
    <MapScreen me={me} pins={pins} you={origin} selected={selected} onSelect={setSelected}>
      <Heading
        title="Today"
        about={from ? `From ${whereYouAre(from)}` : origin ? "From your last stop" : ""}
      >
        <LocateButton brief />
        <button
          type="button"
          class="round"
          aria-label="Check in somewhere else"
          title="Check in somewhere else"
          onClick={() => setPicking(true)}
        >
          <Icon name="plus" />
        </button>
      </Heading>
      <TodayViews current="Today" />
      <AskBox />
      <HistoryEnd me={me} />
      {unanswered().map((one) => (
        <div key={one.client_id} class="problem stack" role="alert">
          {`No reply came for your check-in at ${one.name}, ${ago(one.time)}. Sending it again cannot store it twice.`}
          <div class="buttons">
            <ActionButton class="button small" act={() => send(one).then(showCheckIn)}>
              Send again
            </ActionButton>
            <button type="button" class="button small" onClick={() => forget(one)}>
              Leave it
            </button>
          </div>
        </div>
      ))}
      {me?.position && <NextArrival position={origin ?? me.position} />}
      <h2>Where next?</h2>
      <Filters
        request={stillPossible(me)}
        updateRequest={(change) => (filters.value = { ...filters.value, ...change })}
        zone={me?.zone}
        hasOrigin={Boolean(origin)}
      />
      {me?.visits === 0 && items.length > 0 && (
        <p class="note">
          nextstop knows nothing of your habits yet. Check in, or{" "}
          <a href="#/start">add your history</a>, to get suggestions of your own.
        </p>
      )}
      <Await loaded={answer}>
        {({ request }) =>
          items.length ? (
            <>
              <ol class="stack" aria-label="Suggestions" ref={list} tabIndex={-1}>
                {items.map((place, index) => (
                  <PlaceCard
                    key={place.place_id}
                    place={place}
                    number={index + 1}
                    isSelected={place.place_id === selected}
                    origin={originName(from)}
                    at={request.at ?? undefined}
                    aside={<Chance place={place} />}
                  >
                    <div class="buttons">
                      <ActionButton
                        class={`button small ${index ? "tinted" : "primary"}`}
                        act={async () => isSecondTap() || checkIn(place.place_id, nameOf(place))}
                      >
                        <Icon name="check" />
                        I'm here
                      </ActionButton>
                      <Directions to={place} />
                      <ActionButton class="button small quiet" act={() => dismiss(place)}>
                        Not interested
                      </ActionButton>
                    </div>
                  </PlaceCard>
                ))}
              </ol>
              <Credit entries={items} />
            </>
          ) : (
            <WhyEmpty request={request} />
          )
        }
      </Await>
      {isPicking && (
        <PlacePicker
          title="Where are you?"
          lastStop={me?.position ?? undefined}
          pick={(place) => checkIn(place.id, nameOf(place))}
          onClose={() => setPicking(false)}
        />
      )}
    </MapScreen>
  );
}

function Chance({ place: { is_new, probability } }: { place: Recommendation }) {
  return (
    <>
      {is_new && <span class="tag new">New</span>}
      {probability !== null && probability >= 0.01 && (
        <span class="chance">
          {percent(probability)} <small>likely</small>
        </span>
      )}
    </>
  );
}

function WhyEmpty({ request: { only, category, radius_km } }: { request: RecommendRequest }) {
  if (only === "new" && !category && !radius_km) {
    return (
      <>
        <p class="soft">No place is known that is new to you.</p>
        <TownPlaces />
      </>
    );
  }
  return only || category || radius_km ? (
    <Empty icon="next" title="Nothing matches" text="Try a wider distance or another category.">
      <button type="button" class="button" onClick={() => (filters.value = undefined)}>
        Clear filters
      </button>
    </Empty>
  ) : (
    <Empty
      icon="next"
      title="No suggestions yet"
      text="Import your location history or start recording, and nextstop will learn where you like to go."
    >
      <StartCollecting />
    </Empty>
  );
}
