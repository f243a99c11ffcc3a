/** A place worth going to, with what the user can say of it. */
import type { ComponentChildren } from "preact";
import type { Place, Recommendation } from "../../api/types";
import { categoryOf, distance, joinWithDots, nameOf } from "../../lib/format";
import { Directions } from "../../ui/directions";
import { Badge, Icon } from "../../ui/icon";
import { setVerdict, type Verdict, verdictsOn } from "./feedback";

export type Entry = Omit<Recommendation, "score" | "is_new" | "probability">;

const VERDICTS: Record<Verdict, string> = { like: "Like", dislike: "Dislike", save: "Save" };
/** A user's fetched places have ids of their own. */
const FROM_OPENSTREETMAP = /^(node\/|way\/|relation\/|own:)/;

export const entryOf = (place: Place): Entry => ({
  ...place,
  place_id: place.id,
  distance_m: null,
  detour_m: null,
  boosted: false,
  reasons: place.closed ? ["Closed for good"] : [],
});

function hostOf(address: string): string | undefined {
  try {
    const { protocol, host } = new URL(address);
    return /^https?:$/.test(protocol) ? host.replace(/^www\./, "") : undefined;
  } catch {
    return undefined;
  }
}

/** Only a web address becomes a link. Anything else, such as `javascript:`, stays text. */
function Website({ address }: { address: string }) {
  const host = hostOf(address);
  if (!host) return <>{address}</>;
  return (
    <a href={address} target="_blank" rel="noreferrer">
      {host}
    </a>
  );
}

interface CardProps {
  place: Entry;
  number?: number;
  isSelected?: boolean;
  children?: ComponentChildren;
}

export function PlaceCard({ place, number, isSelected, children }: CardProps) {
  const { place_id: id, distance_m: metres, opening_hours, address, website } = place;
  const [name, said] = [nameOf(place), verdictsOn(id)];
  const away = metres !== null && (metres < 5 ? "Right here" : distance(metres));
  const reasons = place.reasons.filter((reason) => !/^[\d.,]+ k?m away$/.test(reason));
  return (
    <li class={`card suggestion ${isSelected ? "selected" : ""}`} data-pin={id}>
      {children}
      <div class="row">
        <Badge kind={place.kind} number={number} />
        <div class="lines grow">
          <h2>{name}</h2>
          <span class="soft">{joinWithDots(categoryOf(place), away)}</span>
        </div>
        <Directions to={place} brief />
      </div>
      {reasons.length > 0 && (
        <ul class="reasons">
          {reasons.map((reason) => (
            <li key={reason}>{reason}</li>
          ))}
        </ul>
      )}
      {(opening_hours || address || website) && (
        <div class="lines soft">
          {opening_hours && <span>Hours: {opening_hours}</span>}
          <span>
            {address}
            {address && website && " · "}
            {website && <Website address={website} />}
          </span>
        </div>
      )}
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
    </li>
  );
}

export function PlaceList(props: { label: string; entries: Entry[]; selected?: string }) {
  return (
    <>
      <ol class="stack" aria-label={props.label}>
        {props.entries.map((place, index) => (
          <PlaceCard
            key={place.place_id}
            place={place}
            number={index + 1}
            isSelected={place.place_id === props.selected}
          />
        ))}
      </ol>
      <Credit entries={props.entries} />
    </>
  );
}

export function Credit({ entries }: { entries: Entry[] }) {
  return entries.some((place) => FROM_OPENSTREETMAP.test(place.place_id)) ? (
    <p class="soft credit">Includes places © OpenStreetMap contributors</p>
  ) : null;
}
