/** Who is signed in, and what the browser keeps when that changes. */
import { api } from "../api";
import { ApiError, server } from "../api/client";
import type { SessionCheck } from "../api/types";
import { dropSubscription, subscription } from "./push";
import { clearQueue, flush } from "./queue";
import { recordingFor } from "./recorder";
import { expired, refresh, user } from "./state";
import { storedSignal } from "./stored-signal";

const SIGN_OUT_NOTICE = "nextstop.sign-out-notice";
const ENDED = "This device was signed out from elsewhere. It has stopped recording and is cleared.";
const ERASED = "Your account and all its data have been erased.";
const LONGEST_ERASURE_MS = 10 * 60_000;

/** When an erasure was asked for whose reply has not come. */
const erasureAsked = storedSignal("erasure");
/** The link being used, as JSON. Until that is settled, the cookie may change at any moment. */
export const pendingLink = storedSignal("sign-in");
let isLeaving = false;

/** Checks the remembered user against the cookie. Offline, the memory stands. */
export async function confirmSession(): Promise<void> {
  const caller = user.value;
  const check = await server.post("/session-check", { body: {} }).catch(() => null);
  if (check && caller === user.value && pendingLink.value === null) await follow(check);
}

/** `also` is said as well if the page has to be cleared. */
export async function follow(check: SessionCheck, also = ""): Promise<void> {
  if (isLeaving) return;
  if (check.user !== null) {
    if (Date.now() - Number(erasureAsked.value) > LONGEST_ERASURE_MS) erasureAsked.value = null;
    return setUser(check.user);
  }
  if (user.value === null) return;
  if (check.ended) return clearAndReload(`${erasureAsked.value ? ERASED : ENDED} ${also}`.trim());
  // The cookie has run out, so the same person is likely to sign in again: their fixes stay.
  recordingFor.value = null;
  expired.value = true;
}

export async function setUser(id: string): Promise<void> {
  if (user.value === id && !expired.value) return;
  if (user.value !== null && user.value !== id) {
    await forgetUser();
    user.value = id; // which reloads the page
    return;
  }
  user.value = id;
  expired.value = false;
  refresh();
  flush();
}

async function forgetUser(): Promise<void> {
  isLeaving = true;
  recordingFor.value = null;
  await dropSubscription().catch(() => {});
  localStorage.clear();
  sessionStorage.clear();
}

/** Nothing that the page holds for one user, such as a toast's Undo, may reach the next. */
export function reloadWhenUserChanges(): void {
  let last = user.value;
  user.subscribe((id) => {
    if (last !== null && id !== last) {
      sessionStorage.clear();
      location.reload();
    }
    last = id;
  });
}

/** Meanwhile a request may be refused, which must not pass for a sign-out from elsewhere. */
async function leave(end: () => Promise<unknown>, notice: string): Promise<void> {
  await flush();
  isLeaving = true;
  try {
    await end();
  } catch (error) {
    isLeaving = false;
    throw error;
  }
  await clearAndReload(notice);
}

export const signOut = () =>
  leave(async () => {
    const endpoint = (await subscription().catch(() => null))?.endpoint;
    if (endpoint) await api.unsubscribe(endpoint); // the server may hold it under an older session
    await server.delete("/session");
  }, "You are signed out.");

export async function erase(): Promise<void> {
  recordingFor.value = null;
  const earlier = erasureAsked.value;
  erasureAsked.value = String(Date.now());
  try {
    await leave(api.erase, ERASED);
  } catch (error) {
    if (error instanceof ApiError && error.status !== 0) erasureAsked.value = earlier;
    await confirmSession();
    throw error;
  }
}

/** Clears what the browser holds, and reloads to clear what the page holds. */
export async function clearAndReload(notice: string): Promise<void> {
  await forgetUser();
  await clearQueue().catch(() => {});
  sessionStorage.setItem(SIGN_OUT_NOTICE, notice);
  history.replaceState(null, "", "/");
  location.reload();
  await new Promise(() => {}); // nothing more may be asked of the server
}

/** Taken as the page loads, since the page that left it may still draw its sign-in screen. */
export const signOutNotice = sessionStorage.getItem(SIGN_OUT_NOTICE);
sessionStorage.removeItem(SIGN_OUT_NOTICE);
