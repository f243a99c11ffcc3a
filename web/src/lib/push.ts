/** This browser's Web Push subscription. */
import { server } from "../api/client";
import { refresh, user } from "./state";
import { storedSignal } from "./stored-signal";
import { reconcile } from "./subscription";

/** The session that last had pushes here. It outlasts a subscription that the browser loses. */
const wantedBy = storedSignal("push");
let pending: Promise<unknown> = Promise.resolve();

/** One change at a time, or each would replace the subscription that the other has just made. */
function inTurn(change: () => Promise<void>): Promise<void> {
  const done = pending.then(change);
  pending = done.catch(() => {});
  return done;
}

async function manager(): Promise<PushManager | undefined> {
  return (await navigator.serviceWorker?.getRegistration())?.pushManager;
}

export const subscription = async () => (await (await manager())?.getSubscription()) ?? null;

/** Must be called from a tap, or iOS refuses. */
export async function subscribe(): Promise<void> {
  if (!("PushManager" in window && isSecureContext)) {
    throw new Error(
      "This browser cannot get notifications. They need HTTPS and, on an iPhone, the app on the Home Screen.",
    );
  }
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(
      "Notifications are blocked for this app. Allow them in your browser's settings.",
    );
  }
  await inTurn(async () => {
    const found = await manager();
    if (!found) throw new Error("The app is still being installed. Try again in a moment.");
    // Noted first: if no reply comes, a later stop from another device must still hold.
    wantedBy.value = (await server.get("/session")).id;
    await reconcile(found, server, { renews: true });
  });
}

/** Browsers lose subscriptions without a word, and a new session or server key needs a new one. */
export const mendSubscription = () =>
  inTurn(async () => {
    const found = await manager();
    if (!found || user.value === null || Notification.permission !== "granted") return;
    if (wantedBy.value === null && !(await found.getSubscription())) return;
    const { session, changed } = await reconcile(found, server, { heldUnder: wantedBy.value });
    wantedBy.value = session;
    if (changed) refresh();
  }).catch(() => {}); // Settings shows whether this device gets them

/** The server forgets a subscription by itself once the push service says that it is gone. */
export async function dropSubscription(): Promise<void> {
  await inTurn(async () => {
    wantedBy.value = null;
    await (await subscription())?.unsubscribe();
  });
  const worker = await navigator.serviceWorker?.getRegistration();
  for (const shown of (await worker?.getNotifications?.()) ?? []) shown.close();
}
