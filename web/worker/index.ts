/** The service worker: keeps the app's shell for offline use, and shows pushes. */
import { connect } from "nextstop-client";
import { reconcile } from "../src/lib/subscription";

declare const self: ServiceWorkerGlobalScope;
declare const VERSION: string;
declare const SHELL: string[];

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
  const { title = "nextstop", body, tag, url } = event.data?.json() ?? {};
  const options = { body, tag, icon: "/icon-192.png", data: url };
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
  event.waitUntil(show(`/${new URL(event.notification.data ?? "/", self.origin).hash}`));
});

async function show(url: string): Promise<void> {
  const [open] = await self.clients.matchAll({ type: "window" });
  await (open ? (await open.focus()).navigate(url) : self.clients.openWindow(url));
}
