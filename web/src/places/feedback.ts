/** Likes, dislikes and saves. A tap shows at once, and is sent in its turn. */
import { signal } from "@preact/signals";
import { messageOf } from "../api/client";
import { type Feedback, guide } from "../api/guide";
import { toast } from "../ui/toast";

const VERDICTS = ["like", "dislike", "save"] as const;
export type Verdict = (typeof VERDICTS)[number];
const isVerdict = (kind: string): kind is Verdict => VERDICTS.some((one) => one === kind);
type Tap = { place: string; kind: Verdict; isOn: boolean };

/** What the server last said, by place, and the taps that it has yet to confirm. */
const stored = signal(new Map<string, Verdict[]>());
const unsent = signal<Tap[]>([]);
let isRequested = false;
let sending: Promise<unknown> = Promise.resolve();

/** A dislike stands in front of a like or a save, and they end it. */
function applied(before: Verdict[], { kind, isOn }: Tap): Verdict[] {
  const others = before.filter((one) => one !== kind);
  if (!isOn) return others;
  return [...others.filter((one) => one !== "dislike" && kind !== "dislike"), kind];
}

export const verdictsOn = (place: string) =>
  unsent.value.filter((tap) => tap.place === place).reduce(applied, stored.value.get(place) ?? []);

async function read(): Promise<Feedback[]> {
  const said = await guide.feedback();
  const byPlace = new Map<string, Verdict[]>();
  for (const { place, kind } of said)
    if (isVerdict(kind)) byPlace.set(place.id, [...(byPlace.get(place.id) ?? []), kind]);
  stored.value = byPlace;
  return said;
}

/** In turn with the taps, so that it can neither miss one nor overwrite a later one. */
export function loadFeedback(): Promise<Feedback[]> {
  isRequested = true;
  const said = sending.then(read);
  sending = said.catch(() => {});
  return said;
}

export function loadFeedbackOnce(): void {
  if (!isRequested) loadFeedback().catch(() => (isRequested = false));
}

/** Asks for a list once earlier taps count, and has each place's feedback by when it shows. */
export async function withFeedback<T>(load: () => Promise<T>): Promise<T> {
  await sending;
  return (await Promise.all([load(), loadFeedback()]))[0];
}

export function setVerdict(place: string, kind: Verdict, isOn: boolean, name: string): void {
  const tap = { place, kind, isOn };
  unsent.value = [...unsent.value, tap];
  sending = sending.then(async () => {
    try {
      await (isOn ? guide.addFeedback : guide.removeFeedback)(place, kind);
      const before = stored.value.get(place) ?? [];
      stored.value = new Map(stored.value).set(place, applied(before, tap));
      // Only the server knows what stood behind a dislike that has ended.
      if (before.includes("dislike")) await read().catch(() => {});
    } catch (error) {
      await read().catch(() => {}); // only the reply may have been lost
      const isStored = Boolean(stored.value.get(place)?.includes(kind)) === isOn;
      if (!isStored) toast(`${name} was not changed. ${messageOf(error)}`);
    }
    unsent.value = unsent.value.filter((one) => one !== tap);
  });
}
