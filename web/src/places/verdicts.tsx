/** The buttons with which a user says what they think of a place. */
import { useEffect } from "preact/hooks";
import type { Entry } from "../api/guide";
import { nameOf } from "../lib/format";
import { Icon } from "../ui/icon";
import { loadFeedbackOnce, setVerdict, type Verdict, verdictsOn } from "./feedback";

const VERDICTS: Record<Verdict, string> = { like: "Like", dislike: "Dislike", save: "Save" };

export function Verdicts({ place }: { place: Entry }) {
  const [id, name, said] = [place.place_id, nameOf(place), verdictsOn(place.place_id)];
  useEffect(loadFeedbackOnce, []); // a list that was remembered comes without it
  return (
    <div class="buttons verdicts">
      {(Object.keys(VERDICTS) as Verdict[]).map((kind) => (
        <button
          key={kind}
          type="button"
          class={`round ${kind}`}
          aria-label={`${VERDICTS[kind]} ${name}`}
          title={VERDICTS[kind]}
          aria-pressed={said.includes(kind)}
          onClick={() => setVerdict(id, kind, !said.includes(kind), name)}
        >
          <Icon name={kind} />
        </button>
      ))}
      <a
        class="button small"
        href={`#/discover/similar/${encodeURIComponent(id)}`}
        aria-label={`Similar to ${name}`}
      >
        Similar
      </a>
    </div>
  );
}
