/** The plan that is being made, and those before it. Each keeps its answer, so none is lost. */
import { ApiError, messageOf } from "../../api/client";
import { guide, type PlannedStop } from "../../api/guide";
import { freshHere, type Here, timesLocated } from "../../lib/position";
import { tabSignal } from "../../lib/stored-signal";
import { clock, clockIn, minutesBetween } from "../../lib/time";
import { withFeedback } from "../../places/feedback";
import { group, stillFriends } from "./state";

export interface Wanted {
  words: string;
  time?: string;
  /** The place that it must have this time. */
  place?: string;
  /** The user has chosen to keep it when all is planned again. */
  isKept?: boolean;
}

export interface Draft {
  /** With none, the rest of the day is planned. */
  wanted: Wanted[];
  start?: string;
  town?: string;
  exclude: string[];
  /** The friends and the position that it is for. */
  setting?: string;
  /** A change to one stop starts from the same spot and time as the plan that it changes. */
  anchor?: { from?: Here; now: string };
  /** The time of the latest answer, which tells the town's clocks. They may not be the user's. */
  zone?: string;
  stops?: PlannedStop[];
  why?: string;
}

const UNDOABLE = 20;
/** A first stop may be set for a moment ago, since times are rounded. */
const GRACE_MINUTES = 5;
const EVENING: Draft = { wanted: [{ words: "dinner" }, { words: "nightlife" }], exclude: [] };

const drafts = tabSignal<Draft[]>("drafts", [EVENING]);

export const current = () => drafts.value.at(-1) ?? EVENING;
export const canUndo = () => drafts.value.length > 1;
export const settingNow = () => JSON.stringify([group.value, current().town ?? timesLocated.value]);

export const amend = (change: Partial<Draft>) =>
  (drafts.value = [...drafts.value.slice(0, -1), { ...current(), ...change }]);

export function undo(): void {
  drafts.value = drafts.value.slice(0, -1);
  amend({ setting: settingNow() });
}

function isOver({ stops }: Draft): boolean {
  const last = stops?.at(-1);
  return !!last && minutesBetween(last.time, new Date().toISOString()) > last.stay_minutes;
}

/** Other stops stay as they are. A plan that is over starts again from now. */
export function revise(change: Partial<Draft>): void {
  const anchor = isOver(current()) ? undefined : current().anchor;
  const next = { ...current(), anchor, stops: undefined, why: undefined, ...change };
  drafts.value = [...drafts.value, { ...next, setting: settingNow() }].slice(-UNDOABLE);
}

/** Only the stops that the user has kept stay, and in another town none does. */
export function planAgain(change: Partial<Draft> = {}): void {
  const stays = (one: Wanted) => one.isKept && !("town" in change);
  const wanted = current().wanted.map((one) =>
    stays(one) ? one : { words: one.words, time: one.time },
  );
  revise({ wanted, anchor: undefined, ...change });
}

export async function answer(draft: Draft, zone: string | null | undefined) {
  const { wanted, town, exclude } = draft;
  const from = town ? undefined : draft.anchor ? draft.anchor.from : await freshHere();
  const anchor = { from, now: draft.anchor?.now ?? new Date().toISOString() };
  const start =
    draft.anchor || (draft.start ?? "") >= clockIn(draft.zone ?? zone) ? draft.start : undefined;
  const byStop = (field: "time" | "place") =>
    Object.fromEntries(wanted.flatMap((one, index) => (one[field] ? [[index, one[field]]] : [])));
  const request = {
    kinds: wanted.length ? wanted.map((one) => one.words) : undefined,
    times: byStop("time"),
    keep: byStop("place"),
    start: start ?? anchor.now,
    near: town ?? from?.at,
    exclude,
    with_users: await stillFriends(),
  };
  const settled = { anchor, start, setting: settingNow() };
  try {
    const stops = await withFeedback(() => guide.plan(request));
    const first = stops[0]?.time ?? anchor.now;
    if (minutesBetween(first, anchor.now) > GRACE_MINUTES) {
      const why = `${clock(first)} has passed. Undo that, or start on a later day.`;
      return { ...settled, zone: first, stops: [], why };
    }
    const held = stops.map(({ words, place }, index) => ({
      ...(wanted[index] ?? { words }),
      place: place.place_id,
    }));
    return { ...settled, zone: first, stops, wanted: held };
  } catch (error) {
    if (!(error instanceof ApiError && [404, 422].includes(error.status))) throw error;
    return { ...settled, stops: [], why: messageOf(error) };
  }
}
