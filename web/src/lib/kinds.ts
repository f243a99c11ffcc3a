/** The name, icon and colour of each kind of place. The server decides the kind. */
import type { Kind, NamedPosition } from "../api/types";

const LOOKS = {
  food: "food",
  cafe: "coffee",
  nightlife: "drink",
  culture: "culture",
  outdoors: "outdoors",
  sport: "sport",
  shopping: "shop",
  errand: "shop",
  health: "pin",
  transport: "travel",
  work: "work",
  education: "work",
  worship: "culture",
  lodging: "travel",
  home: "home",
  other: "pin",
} as const satisfies Record<Kind, string>;

export type Look = (typeof LOOKS)[Kind];

export const lookOf = (kind: Kind | null): Look => LOOKS[kind ?? "other"];

/** An area has no category, but the server names a user's home and workplace. */
export const areaKind = (name: string | null): Kind | null =>
  name === "Home" ? "home" : name === "Work" ? "work" : null;

export const placeKind = (place: NamedPosition) => place.kind ?? areaKind(place.name);

export const KIND_NAMES = {
  food: "Food",
  cafe: "Cafés",
  nightlife: "Nightlife",
  culture: "Culture",
  outdoors: "Outdoors",
  sport: "Sport",
  shopping: "Shopping",
} satisfies Partial<Record<Kind, string>>;
export type Destination = keyof typeof KIND_NAMES;
export const DESTINATIONS = Object.keys(KIND_NAMES) as Destination[];

export const isDestination = (kind: Kind | null) => kind !== null && kind in KIND_NAMES;
