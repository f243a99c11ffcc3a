/** Starts the app, and ties it to the address bar, the connection and the page's visibility. */
import { render } from "preact";
import { App } from "./app";
import { notePage, noteScroll } from "./lib/page-memory";
import { mendSubscription } from "./lib/push";
import { flush } from "./lib/queue";
import { recordingFor, syncRecorder } from "./lib/recorder";
import { confirmSession, pendingLink, reloadWhenUserChanges } from "./lib/session";
import { continueSignIn, openLink, signingIn } from "./lib/sign-in";
import { connected, expired, refresh, route, user } from "./lib/state";
import { guardTaps } from "./lib/tap-guard";
import { takeInvitation } from "./screens/friends/received";

const CHECK_EVERY_MS = 15_000;

function followAddress(): void {
  takeInvitation();
  const address = location.hash;
  if (address.startsWith("#sign-in=")) {
    history.replaceState(null, "", "/");
    openLink(address);
  }
  notePage();
  route.value = location.hash.split("/").slice(1).map(unescaped);
}

/** Unlike `decodeURIComponent`, it does not throw at an address that was cut short. */
const unescaped = (part: string) =>
  new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get("part") ?? "";

/** Also how a screen that asks nothing of the server learns that it has been signed out. */
async function resync(): Promise<void> {
  if (document.hidden) return;
  if (navigator.onLine) await confirmSession();
  await flush();
}

async function start(): Promise<void> {
  if (signingIn.value) return; // with the link in the address
  if (pendingLink.value !== null) return continueSignIn();
  // A browser may clear its storage and keep the cookie, as Safari does after a week.
  const checking = user.value === null ? ({ step: "waiting" } as const) : null;
  signingIn.value = checking;
  await confirmSession();
  if (signingIn.value === checking) signingIn.value = null;
  if (!expired.value) mendSubscription();
}

addEventListener("hashchange", followAddress);
addEventListener("scroll", noteScroll, { capture: true, passive: true });
addEventListener("offline", () => (connected.value = false));
addEventListener("online", resync);
// A file dropped beside its target would otherwise replace the app.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(
    type,
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
}
setInterval(resync, CHECK_EVERY_MS);
connected.subscribe((isConnected) => isConnected && refresh());
document.addEventListener("visibilitychange", () => {
  syncRecorder();
  resync();
  if (document.hidden) return;
  refresh();
  if (!expired.value) mendSubscription(); // an installed app is seldom loaded afresh
});
for (const cause of [user, recordingFor, expired]) cause.subscribe(syncRecorder);
expired.subscribe((isExpired) => isExpired && confirmSession());
reloadWhenUserChanges();
guardTaps();

followAddress();
start();
flush();
render(<App />, document.body);
navigator.serviceWorker?.register("/worker.js").catch(() => {}); // the app works without it
