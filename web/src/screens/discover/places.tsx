import { guide, type Wish } from "../../api/guide";
import type { LatLon } from "../../api/types";
import { capitalise } from "../../lib/format";
import { useHeld } from "../../lib/held";
import { useAction } from "../../lib/hooks";
import { freshHere, here, originName, timesLocated } from "../../lib/position";
import { PlaceList } from "../../places/card";
import { withFeedback } from "../../places/feedback";
import { Await, Empty, Problem } from "../../ui/parts";
import { fetchesDone } from "../start/place-fetch";
import { TownPlaces } from "../start/town-places";
import { AskBox, dropWish, FilterChips, Understood } from "./asking";
import { Frame, Unlocated, type ViewProps } from "./frame";
import { type Choices, choices, group, NO_CHOICES, stillFriends } from "./state";

const [PAGE, MOST] = [10, 100];
/** If nothing is nearer, the user's town has no places. */
const FAR_M = 25_000;

async function page({ text, kinds, tags, openOnly }: Choices, near?: LatLon, exclude?: string[]) {
  const where: Record<string, (string | number)[]> = {};
  for (const [key, value] of tags) where[key] = [...(where[key] ?? []), value];
  const filters = { text, where, kinds: kinds.length ? kinds : undefined, open_only: openOnly };
  const request = { ...filters, n: PAGE, near, exclude, with_users: await stillFriends() };
  const found = await withFeedback(() => guide.discover(request));
  return { ...found, hasMore: found.items.length === PAGE };
}

export function Places({ me }: ViewProps) {
  const chosen = choices.value;
  const list = useHeld(async () => {
    const from = await freshHere();
    return { ...(await page(chosen, from?.at)), from };
  }, [chosen, group.value, timesLocated.value, fetchesDone.value]);
  const { items = [], understood = [], from } = list.data ?? {};
  const more = useAction();
  // By leaving out what is shown, and not by offset, since feedback has changed the order.
  async function showMore() {
    const shown = items.map((place) => place.place_id);
    const next = await page(chosen, from?.at, shown);
    if (choices.peek() !== chosen) return;
    list.show({ ...next, items: [...items, ...next.items], from });
  }
  const centre = understood.find((wish) => wish.meaning.startsWith("near "));
  const centreName = centre?.meaning.slice("near ".length).replace(/^(home|work)$/, capitalise);
  const isFiltered = JSON.stringify(chosen) !== JSON.stringify(NO_CHOICES);
  const isBare = !isFiltered && items.every((place) => (place.distance_m ?? Infinity) > FAR_M);
  return (
    <Frame
      me={me}
      view="Places"
      about={centre ? `Near ${centreName}` : me?.position ? "Near where you go" : ""}
      from={centre ? undefined : from}
      entries={items}
      isLoading={list.busy}
    >
      {(selected) => (
        <>
          <AskBox isInDiscover />
          <Understood wishes={understood} />
          <FilterChips near={centre?.near ?? from?.at ?? me?.position ?? undefined} />
          <Await loaded={list}>
            {({ emptied_by, hasMore }) => (
              <>
                {me && !me.position && !here.value && !centre ? (
                  <Unlocated />
                ) : (
                  me && isBare && <NoPlacesNear />
                )}
                {items.length > 0 && (
                  <PlaceList
                    label="Suggestions"
                    entries={items}
                    selected={selected}
                    origin={centreName ?? originName(from)}
                  />
                )}
                {isFiltered && !items.length && (
                  <NothingMatches blamed={emptied_by} understood={understood} />
                )}
                <Problem text={more.error} />
                {hasMore && items.length < MOST && (
                  <button
                    type="button"
                    class="button"
                    aria-disabled={more.busy}
                    onClick={() => more.run(showMore)}
                  >
                    Show more
                  </button>
                )}
              </>
            )}
          </Await>
          {list.error && isFiltered && <Clear />}
        </>
      )}
    </Frame>
  );
}

function Clear() {
  return (
    <button type="button" class="button" onClick={() => (choices.value = NO_CHOICES)}>
      Clear filters
    </button>
  );
}

function NothingMatches({ blamed, understood }: { blamed: Wish | null; understood: Wish[] }) {
  const why = blamed
    ? `Nothing is left with “${blamed.words}”.${blamed.note ? " No place here says whether it fits." : ""}`
    : choices.value.openOnly
      ? "Open now lists only places whose stated hours say so, and many state none."
      : "No such place is known that is new to you and not closed now.";
  return (
    <Empty icon="discover" title="Nothing matches" text={why}>
      {blamed && (
        <button type="button" class="button primary" onClick={() => dropWish(blamed, understood)}>
          {`Try without “${blamed.words}”`}
        </button>
      )}
      <Clear />
    </Empty>
  );
}

function NoPlacesNear() {
  return (
    <>
      <p class="soft">Nothing that is new to you, and not closed now, is known nearby.</p>
      <TownPlaces />
    </>
  );
}
