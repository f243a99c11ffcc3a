/** The service worker: keeps the app's shell for offline use, and shows and answers pushes. */
import { type Body, connect } from "nextstop-client";
import { reconcile } from "../src/lib/subscription";

declare const self: ServiceWorkerGlobalScope;
declare const VERSION: string;
declare const SHELL: string[];

type Answer = Body<"post", "/v1/push-answers">["answer"];

const PATIENCE_MS = 3000;

self.addEventListener("install", (event) => {
  const stored = caches.open(VERSION).then((cache) => cache.addAll(SHELL));
  event.waitUntil(stored.then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  const cleared = caches
    .keys()
    .then((names) => Promise.all(names.map((name) => name !== VERSION && caches.delete(name))));
  event.waitUntil(cleared.then(() => self.clients.claim()));
});

// Only the shell is handled here. API replies, tiles and /docs never reach a cache.
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method === "GET" && origin === self.origin && SHELL.includes(pathname)) {
    event.respondWith(freshOrStored(event.request, pathname));
  }
});

async function freshOrStored(request: Request, path: string): Promise<Response> {
  const fresh = fetch(request);
  const late = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const reply = await Promise.race([fresh.catch(() => null), late]);
  return reply?.ok ? reply : ((await caches.match(path)) ?? fresh);
}

self.addEventListener("push", (event) => {
  const { title = "nextstop", body, tag, url, code, actions } = event.data?.json() ?? {};
  // A browser shows as many buttons as it has room for. The page that a tap opens has them all.
  const options = { body, tag, icon: "/icon-192.png", data: { url, code }, actions };
  event.waitUntil(self.registration.showNotification(title, options));
});

// If this fails, as it does offline, the app mends the subscription when it next opens.
self.addEventListener("pushsubscriptionchange", (event) => {
  const change = { replaced: event.oldSubscription ?? null };
  const server = connect(self.origin);
  event.waitUntil(reconcile(self.registration.pushManager, server, change).catch(() => {}));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  const { url = "/", code } = event.notification.data ?? {};
  const page = code ? `/answer#${code}` : `/${new URL(url, self.origin).hash}`;
  event.waitUntil(event.action ? answer(code, event.action as Answer) : show(page));
});

/** An answer that does not get through, as when offline, must not seem to have been taken. */
async function answer(code: string, answer: Answer): Promise<void> {
  try {
    await connect(self.origin).post("/push-answers", { body: { code, answer } });
  } catch (error) {
    const options = { body: (error as Error).message, icon: "/icon-192.png", data: { code } };
    await self.registration.showNotification("Your answer did not get through", options);
  }
}

async function show(url: string): Promise<void> {
  const [open] = await self.clients.matchAll({ type: "window" });
  await (open ? (await open.focus()).navigate(url) : self.clients.openWindow(url));
}
