/** Checking in so that a retry stores nothing twice, also after a reload. */
import { signal } from "@preact/signals";
import { api } from "../../api";
import { ApiError } from "../../api/client";
import type { CheckIn } from "../../api/types";
import { randomId } from "../../lib/format";
import { storedSignal } from "../../lib/stored-signal";

/** After this long, a tap at the same place is a new check-in and not a retry. */
const RETRY_MS = 10 * 60_000;
/** The same, for a check-in that was confirmed. */
const REPEAT_MS = 60_000;
const SECOND_TAP_MS = 1200;

export interface NamedCheckIn extends CheckIn {
  name: string;
  client_id: string;
}

const stored = storedSignal("check-ins");
/** The ids of first tries that are on their way. */
const sending = signal<string[]>([]);
let latest: { checkIn: NamedCheckIn; atMs: number } | undefined;

const ageOfLatest = () => Date.now() - (latest?.atMs ?? 0);

/** A check-in has just reordered the list, so the finger may be on another card. */
export const isSecondTap = () => ageOfLatest() < SECOND_TAP_MS;

/** The server may have stored these, though no reply said so. */
const unconfirmed = (): NamedCheckIn[] => JSON.parse(stored.value ?? "[]");

export const unanswered = () =>
  unconfirmed().filter(({ client_id }) => !sending.value.includes(client_id));

export function forget({ client_id }: NamedCheckIn): void {
  const rest = unconfirmed().filter((one) => one.client_id !== client_id);
  stored.value = rest.length ? JSON.stringify(rest) : null;
}

export async function checkInAt(place_id: string, name: string): Promise<NamedCheckIn> {
  if (latest?.checkIn.place_id === place_id && ageOfLatest() < REPEAT_MS)
    return send(latest.checkIn);
  const earlier = unconfirmed().find(
    (one) => one.place_id === place_id && Date.now() - Date.parse(one.time) < RETRY_MS,
  );
  if (earlier) return send(earlier);
  const time = `${new Date().toISOString().slice(0, 19)}Z`;
  const checkIn = { place_id, name, time, client_id: randomId() };
  sending.value = [...sending.value, checkIn.client_id];
  stored.value = JSON.stringify([...unconfirmed(), checkIn]);
  try {
    return await send(checkIn);
  } finally {
    sending.value = sending.value.filter((id) => id !== checkIn.client_id);
  }
}

export async function send(checkIn: NamedCheckIn): Promise<NamedCheckIn> {
  const { place_id, time, client_id } = checkIn;
  try {
    await api.checkIn({ place_id, time, client_id });
  } catch (error) {
    if (error instanceof ApiError && [404, 422].includes(error.status)) forget(checkIn);
    throw error;
  }
  forget(checkIn);
  latest = { checkIn, atMs: Date.now() };
  return checkIn;
}

export function takeBack(checkIn: NamedCheckIn) {
  latest = undefined;
  return api.takeBackCheckIn(checkIn);
}
