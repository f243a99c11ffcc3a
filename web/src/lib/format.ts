/** Numbers and places as people read them. */
import type { NamedPosition } from "../api/types";

export const capitalise = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The server's own names for areas start in lower case, to fit inside a sentence. */
export const areaName = (name: string) =>
  /^(near|the spot) /.test(name) ? capitalise(name) : name;

export const nameOf = (place: NamedPosition) =>
  areaName(place.name ?? place.label ?? "Unnamed place");

/** Nothing where the category already stands in for the name. */
export const categoryOf = (place: NamedPosition) => (place.name ? place.label : null);

export const count = (n: number, one: string, many = `${one}s`) =>
  `${n.toLocaleString()} ${n === 1 ? one : many}`;

export const percent = (share: number) => `${Math.min(99, Math.round(share * 100))}%`;

export const distance = (m: number) =>
  m < 995 ? `${Math.round(m / 10) * 10} m` : `${(m / 1000).toFixed(m < 9950 ? 1 : 0)} km`;

export const distanceFrom = (m: number, origin: string) =>
  `${m < 5 ? "A few steps" : distance(m)} from ${origin}`;

export const listOf = (names: string[]) => new Intl.ListFormat("en").format(names);

/** Beside new rows, the duplicates may be the file's own. */
export const importOutcome = (added: number, duplicate = 0) =>
  joinWithDots(
    `${added.toLocaleString()} added`,
    duplicate > 0 &&
      (added
        ? `${count(duplicate, "duplicate")} left out`
        : `${duplicate.toLocaleString()} already here`),
  );

export const joinWithDots = (...parts: (string | null | undefined | false)[]) =>
  parts.filter(Boolean).join(" · ");

/** 256 random bits. `crypto.randomUUID` is missing on plain HTTP. */
export const randomId = () =>
  [...crypto.getRandomValues(new Uint32Array(8))]
    .map((n) => n.toString(36).padStart(7, "0"))
    .join("");
