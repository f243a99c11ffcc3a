/** A place's tags and hours in words. */
import type { Place } from "../api/types";
import { capitalise } from "../lib/format";
import { isDestination } from "../lib/kinds";
import { clock, minutesBetween, weekday } from "../lib/time";

const PRICES = ["Cheap", "Mid-priced", "Expensive", "Very expensive"];
const WORDS: Record<string, Record<string, string>> = {
  wheelchair: { yes: "Step-free", limited: "Partly step-free", no: "Not step-free" },
  outdoor_seating: { yes: "Outdoor seats" },
  wifi: { yes: "Wi-Fi" },
  takeaway: { yes: "Takeaway" },
  kids: { yes: "For children" },
  dogs: { yes: "Dogs allowed" },
  fee: { no: "Free entry" },
};
const IN_BRIEF = ["cuisine", "sport", "price", "rating", "wheelchair"];
export const TAG_KEYS = [...new Set([...IN_BRIEF, "diet", ...Object.keys(WORDS)])];

/** Nothing for a tag that is not worth showing. */
export function tagText(key: string, value: string | number): string | undefined {
  if (key === "price") return PRICES[Number(value) - 1];
  if (key === "rating") return `${Number(value).toFixed(1)} stars`;
  if (key in WORDS) return WORDS[key]?.[value];
  return TAG_KEYS.includes(key) ? capitalise(String(value).replaceAll("_", " ")) : undefined;
}

export function factsOf(tags: Place["tags"], inFull = false): string[] {
  const textsOf = (key: string) =>
    [tags[key] ?? []]
      .flat()
      .slice(0, inFull ? undefined : 2)
      .flatMap((value) => tagText(key, value) ?? []);
  return (inFull ? TAG_KEYS : IN_BRIEF).flatMap(textsOf);
}

/** Whether its hours are worth a word, if only that they are unknown. Those of a home are not. */
export const hasHours = (place: Pick<Place, "opening_hours" | "kind">) =>
  Boolean(place.opening_hours) || isDestination(place.kind);

type Hours = Pick<Place, "is_open" | "open_until" | "holiday">;

/** `at` is the moment that was asked about, if it was not now. */
export function openText({ is_open, open_until: until, holiday }: Hours, at?: string): string {
  const warning = holiday ? `, but it is ${holiday}` : "";
  if (is_open === null) return "Hours unknown";
  if (!is_open) return `${at ? "Closed then" : "Closed now"}${warning}`;
  if (!until) return `Open${warning}`;
  const isFar = minutesBetween(at ?? new Date().toISOString(), until) > 20 * 60;
  return `Open until ${isFar ? `${weekday(until)} ` : ""}${clock(until)}${warning}`;
}
