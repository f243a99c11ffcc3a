/** Times are shown by the clock of the place, which is the one written in the API's text. */
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

/** The wall-clock reading as if it were UTC, which keeps the browser's zone out of it. */
const wallClock = (iso: string) => new Date(`${iso.slice(0, 10)}T${iso.slice(11, 16) || "00:00"}Z`);
const format = (iso: string, options: Intl.DateTimeFormatOptions) =>
  wallClock(iso).toLocaleString(undefined, { ...options, timeZone: "UTC" });

export const clock = (iso: string) => iso.slice(11, 16);
export const dayOf = (iso: string) => iso.slice(0, 10);
export const weekday = (iso: string, length: "short" | "long" = "short") =>
  format(iso, { weekday: length });
export const minutesBetween = (from: string, until: string) =>
  (Date.parse(until) - Date.parse(from)) / MINUTE_MS;
export const daysBetween = (from: string, until: string) =>
  (wallClock(dayOf(until)).getTime() - wallClock(dayOf(from)).getTime()) / DAY_MS;
export const addDays = (day: string, days: number) =>
  dayOf(new Date(wallClock(day).getTime() + days * DAY_MS).toISOString());

/** While a year is being typed, a date field passes through dates that the server would refuse. */
export const isUsableDay = (day: string) =>
  day >= "1980" && day < "2100" && new Date(`${day}T00:00Z`).toJSON()?.slice(0, 10) === day;

export const monthName = (iso: string) => format(iso, { month: "long", year: "numeric" });

export function shortDate(iso: string): string {
  const thisYear = iso.startsWith(String(new Date().getFullYear()));
  return format(iso, { day: "numeric", month: "short", year: thisYear ? undefined : "numeric" });
}

/** In minutes east of UTC. */
export function offsetOf(iso: string): number {
  const [, sign, hours, minutes] = /([+-])(\d\d):(\d\d)$/.exec(iso) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) : 0;
}

/**
 * What the clocks of a zone show, as `2026-05-08T19:00`. With no zone, the browser's. A time from
 * the API can stand for the zone in which it was written.
 */
export function clockIn(zone: string | null | undefined, atMs = Date.now()): string {
  if (zone && /^\d/.test(zone))
    return new Date(atMs + offsetOf(zone) * MINUTE_MS).toISOString().slice(0, 16);
  const text = new Date(atMs).toLocaleString("sv-SE", { timeZone: zone || undefined });
  return text.replace(" ", "T").slice(0, 16);
}

/** Today's date at the place where `iso` was written. */
export const todayAt = (iso: string) => dayOf(clockIn(iso));

/** Nothing for a day that is further off. */
export function relativeDayName(iso: string, today: string): string | undefined {
  return ["Yesterday", "Today", "Tomorrow"][daysBetween(today, iso) + 1];
}

export const dayName = (iso: string, today = todayAt(iso)) =>
  relativeDayName(iso, today) ?? `${weekday(iso)}, ${shortDate(iso)}`;

export function duration(minutes: number): string {
  const [hours, rest] = [Math.floor(Math.round(minutes) / 60), Math.round(minutes) % 60];
  if (hours >= 48) return `${Math.round(hours / 24)} days`;
  return hours ? `${hours} h${rest ? ` ${rest} min` : ""}` : `${rest} min`;
}

/** For a usual length, which is not known to the minute. It stays on one line. */
export function roughDuration(minutes: number): string {
  const step = minutes < 60 ? 5 : minutes < 300 ? 15 : 60;
  return duration(Math.max(step, Math.round(minutes / step) * step)).replaceAll(" ", "\u00a0");
}

export function ago(iso: string): string {
  const minutes = (Date.now() - Date.parse(iso)) / MINUTE_MS;
  if (minutes < 1) return "just now";
  return `${duration(minutes < 60 ? minutes : Math.round(minutes / 60) * 60)} ago`;
}

export function spanText(start: string, end: string | null): string {
  const full = (iso: string) => `${shortDate(iso)}, ${clock(iso)}`;
  if (!end) return full(start);
  return `${full(start)} to ${dayOf(end) === dayOf(start) ? clock(end) : full(end)}`;
}
