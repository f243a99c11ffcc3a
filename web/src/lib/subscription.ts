/** Keeping a browser's push subscription and the server in step. The service worker shares it. */
import type { Body, Client } from "nextstop-client";

type Subscription = Body<"post", "/v1/users/{user}/push-subscriptions">;

/** How the server names a subscription. */
export async function idOf({ endpoint }: PushSubscription): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(endpoint));
  return [...new Uint8Array(digest, 0, 8)].map((b) => b.toString(16).padStart(2, "0")).join("");
}

function keyOf({ options }: PushSubscription): string {
  const bytes = new Uint8Array(options.applicationServerKey ?? new ArrayBuffer(0));
  const base64 = btoa(String.fromCharCode(...bytes));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

interface Situation {
  /** The user has asked for a new one. */
  renews?: boolean;
  /** The session under which the server last held it. */
  heldUnder?: string | null;
  /** The browser has just made the one that it has, in place of this. */
  replaced?: PushSubscription | null;
}

/**
 * Leaves the browser with a subscription for the server's present key, which the server holds
 * under this session. If the user has stopped it from another device, it is left with none, and
 * `session` is null.
 */
export async function reconcile(
  manager: PushManager,
  server: Client,
  { renews = false, heldUnder, replaced }: Situation,
): Promise<{ session: string | null; changed: boolean }> {
  const session = await server.get("/session");
  const me = server.user(session.user ?? "");
  const [{ public_key }, { items }, held] = await Promise.all([
    me.get("/notifications"),
    me.get("/push-subscriptions"),
    manager.getSubscription(),
  ]);
  const isNew = replaced !== undefined;
  const [heldId, replacedId] = [held && (await idOf(held)), replaced && (await idOf(replaced))];
  const known = items.find(({ id }) => id === heldId);
  const own = items.filter((x) => x.token_id === session.id || x === known || x.id === replacedId);
  // One that its push service has ended leaves the reason with the session.
  if ((isNew || heldUnder === session.id) && !own.length && !session.last_problem) {
    await held?.unsubscribe();
    return { session: null, changed: true };
  }
  // One that the server has dropped may be dead at the push service, though the browser keeps it.
  let current = held && keyOf(held) === public_key && (known || isNew) && !renews ? held : null;
  if (current && known?.token_id === session.id && !isNew) {
    return { session: session.id, changed: false };
  }
  if (!current) {
    await held?.unsubscribe(); // a browser refuses a new key while it holds another
    current = await manager
      .subscribe({ userVisibleOnly: true, applicationServerKey: public_key })
      .catch(() => null);
  }
  if (!current) throw new Error("This browser could not reach its push service. Try again later.");
  await me.post("/push-subscriptions", { body: current.toJSON() as Subscription });
  const currentId = await idOf(current);
  for (const { id } of own) {
    if (id === currentId) continue;
    await me.delete("/push-subscriptions/{subscription_id}", { subscription_id: id });
  }
  return { session: session.id, changed: true };
}
