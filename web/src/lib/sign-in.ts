/** Using a sign-in link, so that neither a reload nor a lost reply wastes it. */
import { signal } from "@preact/signals";
import { ApiError, messageOf, server } from "../api/client";
import { randomId } from "./format";
import { mendSubscription } from "./push";
import { flush } from "./queue";
import { confirmSession, follow, pendingLink, setUser } from "./session";
import { user } from "./state";

const SYSTEMS = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

interface Link {
  code: string;
  /** Lets this browser alone ask again for the session. */
  client_id: string;
  /** From then on the server may have used it up. */
  isSent: boolean;
}

export type SignInStep =
  | { step: "waiting" | "not needed" }
  | { step: "asking"; other: string }
  | { step: "refused" | "failed"; why: string };

export const signingIn = signal<SignInStep | null>(null);

const pending = (): Link | null => JSON.parse(pendingLink.value ?? "null");

function end(step: SignInStep | null): void {
  pendingLink.value = null;
  signingIn.value = step;
}

/** Takes a whole link or just its code. */
export async function openLink(text: string): Promise<void> {
  const code = /ns_[0-9a-f]{1,100}/.exec(text)?.[0];
  if (!code) {
    signingIn.value = { step: "refused", why: "That is not a sign-in link or code." };
    return;
  }
  if (pending()?.code !== code) {
    pendingLink.value = JSON.stringify({ code, client_id: randomId(), isSent: false });
  }
  await continueSignIn();
}

/** With `maySwitch`, the user has agreed to leave the account that they are in. */
export async function continueSignIn(maySwitch = false): Promise<void> {
  const link = pending();
  if (!link) return cancelSignIn(); // another tab has finished with it
  signingIn.value = { step: "waiting" };
  try {
    if (link.isSent || maySwitch || (await isFreeToUse(link))) await use(link);
  } catch (error) {
    if (pending()?.code !== link.code) return cancelSignIn();
    const why = messageOf(error);
    if (error instanceof ApiError && error.status === 401) {
      end({ step: "refused", why });
      await confirmSession();
    } else signingIn.value = { step: "failed", why };
  }
}

async function isFreeToUse({ code }: Link): Promise<boolean> {
  const check = await server.post("/session-check", { body: { code } });
  if (pending()?.code !== code) return false;
  // A session that has run out leaves its user's fixes here, which a switch would cut off.
  const isVacant =
    check.user === null && (check.ended || [null, check.link_user].includes(user.value));
  if (check.link_user !== null && isVacant) return true;
  await follow(check, check.link_problem ?? "");
  if (check.link_user === null) end({ step: "refused", why: check.link_problem ?? "" });
  else if (check.link_user === check.user) end({ step: "not needed" });
  else signingIn.value = { step: "asking", other: check.link_user };
  return false;
}

async function use(link: Link): Promise<void> {
  await flush(); // the last chance for the fixes of the account that is being left
  pendingLink.value = JSON.stringify({ ...link, isSent: true });
  const label = SYSTEMS.find((name) => navigator.userAgent.includes(name)) ?? "Browser";
  const { code, client_id } = link;
  const session = await server.post("/session", { body: { code, client_id, label } });
  await setUser(session.user ?? "");
  end(null);
  mendSubscription();
}

export function cancelSignIn(): Promise<void> {
  end(null);
  return confirmSession();
}
