/** A place worth going to: what it is, whether it is open, and why it is suggested. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Entry } from "../api/guide";
import type { Place } from "../api/types";
import { categoryOf, distanceFrom, joinWithDots, nameOf } from "../lib/format";
import { placeKind } from "../lib/kinds";
import type { Pin } from "../map/pins";
import { Dialog } from "../ui/dialog";
import { Directions } from "../ui/directions";
import { Badge } from "../ui/icon";
import { factsOf, hasHours, openText } from "./facts";
import { HoursTable } from "./hours";
import { useShown } from "./shown";
import { Verdicts } from "./verdicts";

/** A user's fetched places have ids of their own. */
const FROM_OPENSTREETMAP = /^(node\/|way\/|relation\/|own:)/;
/** The card gives these in any case. */
const SAID_ALREADY = /^([\d.,]+ k?m (from|away)|Open (until|now|then)|Its hours are unknown)/;

export const pageOf = (placeId: string) => `#/place/${encodeURIComponent(placeId)}`;

export const entryOf = (place: Place, distance_m: number | null = null): Entry => ({
  ...place,
  place_id: place.id,
  distance_m,
  detour_m: null,
  reasons: place.closed ? ["Closed for good"] : [],
});

export const pinsOf = (entries: Entry[]): Pin[] =>
  entries.map((place, index) => ({
    id: place.place_id,
    lat: place.lat,
    lon: place.lon,
    title: nameOf(place),
    kind: placeKind(place),
    number: index + 1,
  }));

interface CardProps {
  place: Entry;
  number?: number;
  isSelected?: boolean;
  /** What its distance is from. Without it, none is given. */
  origin?: string;
  /** The moment that was asked about, if it was not now. */
  at?: string;
  above?: ComponentChildren;
  aside?: ComponentChildren;
  /** Its buttons, in place of those for feedback. */
  children?: ComponentChildren;
}

export function PlaceCard(props: CardProps) {
  const { place, number, isSelected, origin, at, above, aside, children } = props;
  const { place_id: id, distance_m: metres } = place;
  const away = origin && metres !== null && distanceFrom(metres, origin);
  const reason = place.reasons.find((one) => !SAID_ALREADY.test(one));
  const facts = joinWithDots(...factsOf(place.tags).filter((one) => one !== place.label));
  return (
    <li
      class={`card suggestion ${isSelected ? "selected" : ""}`}
      data-pin={id}
      ref={useShown(id, place.request_id)}
    >
      {above}
      <div class="row">
        <Badge kind={placeKind(place)} number={number} />
        <div class="lines grow">
          <h2>
            <a class="plain" href={pageOf(id)}>
              {nameOf(place)}
            </a>
          </h2>
          <span class="soft">{joinWithDots(categoryOf(place), away)}</span>
        </div>
        {aside ?? <Directions to={place} brief />}
      </div>
      {(facts || hasHours(place)) && (
        <div class="facts soft">
          <Open place={place} at={at} />
          {facts && <span>{facts}</span>}
        </div>
      )}
      {reason && <p class="reason">{reason}</p>}
      {children ?? <Verdicts place={place} />}
    </li>
  );
}

function Open({ place, at }: { place: Entry; at?: string }) {
  const [isOpened, setOpened] = useState(false);
  if (!place.opening_hours) return <span>Hours unknown</span>;
  return (
    <>
      <button
        type="button"
        class={`open ${place.is_open ? "yes" : ""}`}
        onClick={() => setOpened(true)}
      >
        {openText(place, at)}
      </button>
      {isOpened && (
        <Dialog title={nameOf(place)} onClose={() => setOpened(false)}>
          <HoursTable placeId={place.place_id} stated={place.opening_hours} at={at} />
        </Dialog>
      )}
    </>
  );
}

interface ListProps extends Pick<CardProps, "origin" | "at"> {
  label: string;
  entries: Entry[];
  selected?: string;
}

export function PlaceList({ label, entries, selected, ...shared }: ListProps) {
  return (
    <>
      <ol class="stack" aria-label={label}>
        {entries.map((place, index) => (
          <PlaceCard
            key={place.place_id}
            place={place}
            number={index + 1}
            isSelected={place.place_id === selected}
            {...shared}
          />
        ))}
      </ol>
      <Credit entries={entries} />
    </>
  );
}

export function Credit({ entries }: { entries: Entry[] }) {
  return entries.some((place) => FROM_OPENSTREETMAP.test(place.place_id)) ? (
    <p class="soft credit">Includes places © OpenStreetMap contributors</p>
  ) : null;
}
