/** A first idea of what the user likes: a few taps, or their saved places from Google. */
import { useEffect } from "preact/hooks";
import { type Entry, guide } from "../../api/guide";
import { nameOf } from "../../lib/format";
import { useHeld } from "../../lib/held";
import { freshHere, timesLocated } from "../../lib/position";
import { factsOf } from "../../places/facts";
import { loadFeedbackOnce, setVerdict, verdictsOn, withFeedback } from "../../places/feedback";
import { Await, Lines, Section } from "../../ui/parts";
import { Import } from "../collect/import";
import { fetchesDone } from "./place-fetch";

const [DRAWN, OFFERED] = [60, 12];

const topicOf = ({ tags, label }: Entry) =>
  factsOf({ cuisine: tags.cuisine ?? [], sport: tags.sport ?? [] })[0] ?? label;

/** The best place of each topic, since a like is always for a place. */
async function examples(): Promise<Entry[]> {
  const near = (await freshHere())?.at;
  const { items } = await withFeedback(() => guide.discover({ n: DRAWN, near }));
  const topics = items.map(topicOf);
  return items
    .filter(
      (place, index) => place.name && topics[index] && topics.indexOf(topicOf(place)) === index,
    )
    .slice(0, OFFERED);
}

export function Taste() {
  const found = useHeld(examples, [timesLocated.value, fetchesDone.value]);
  useEffect(loadFeedbackOnce, []);
  return (
    <>
      <Section icon="like" title="Tap what you like">
        <Await loaded={found}>
          {(places) =>
            places.length ? (
              <div class="choices">
                {places.map((place) => {
                  const isLiked = verdictsOn(place.place_id).includes("like");
                  return (
                    <button
                      key={place.place_id}
                      type="button"
                      aria-pressed={isLiked}
                      onClick={() => setVerdict(place.place_id, "like", !isLiked, nameOf(place))}
                    >
                      <Lines title={topicOf(place) ?? ""} about={`such as ${nameOf(place)}`} />
                    </button>
                  );
                })}
              </div>
            ) : (
              <p class="soft">No places are known nearby yet, so there is nothing to tap.</p>
            )
          }
        </Await>
      </Section>
      <Import of="saved" />
    </>
  );
}
