/** Fixes wait here, on the device, until the server has stored them. Each is kept with its user. */

import { signal } from "@preact/signals";
import { openDB } from "idb";
import { ApiError, server } from "../api/client";
import type { Fix } from "../api/types";
import { expired, user } from "./state";

const BATCH = 1000;

/** How many of this user's fixes are waiting. */
export const waiting = signal(0);

const database = openDB("nextstop", 1, { upgrade: (db) => db.createObjectStore("fixes") });
let sending: Promise<void> = Promise.resolve();

// Keys are [user, time], and an array sorts after every string.
const keysOf = (owner: string) => IDBKeyRange.bound([owner], [owner, []]);

async function recount(): Promise<void> {
  waiting.value = await (await database).count("fixes", keysOf(user.value ?? ""));
}

export async function enqueue(owner: string, fix: Fix): Promise<void> {
  waiting.value = waiting.value + 1; // at once, or it would seem for a moment to have been sent
  await (await database).put("fixes", fix, [owner, fix.time]);
  await recount();
}

export async function clearQueue(): Promise<void> {
  await (await database).clear("fixes");
  await recount();
}

/** Never fails: whatever could not be sent stays for the next try. */
export function flush(): Promise<void> {
  sending = sending.then(sendAll).catch(() => {});
  return sending;
}

async function sendAll(): Promise<void> {
  const owner = user.value;
  await recount();
  while (owner !== null && owner === user.value && !expired.value && navigator.onLine) {
    const fixes: Fix[] = await (await database).getAll("fixes", keysOf(owner), BATCH);
    if (!fixes.length) return;
    await send(owner, fixes);
    const { store, done } = (await database).transaction("fixes", "readwrite");
    await Promise.all([...fixes.map((fix) => store.delete([owner, fix.time])), done]);
    await recount();
  }
}

/** One invalid fix spoils its batch and would jam the queue, so halving finds it and drops it. */
async function send(owner: string, fixes: Fix[]): Promise<void> {
  try {
    await server.user(owner).post("/fixes", { body: fixes });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 422)) throw error;
    if (fixes.length === 1) return;
    await send(owner, fixes.slice(0, fixes.length >> 1));
    await send(owner, fixes.slice(fixes.length >> 1));
  }
}
