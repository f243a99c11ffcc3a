/** The client as the app uses it: it notes whether the server is reached and the session lives. */
import { connect, NO_REPLY, type paths } from "nextstop-client";
import { connected, expired, user } from "../lib/state";

export { ApiError } from "nextstop-client";
export { messageOf } from "./messages";

const CANCELLED = 499;

/** Deletions that may have been done. If a retry finds nothing left to delete, that is success. */
const unanswered = new Set<string>();

function watching(send: (request: Request) => Promise<Response>) {
  async function watched(request: Request): Promise<Response> {
    const [caller, { method, url }] = [user.value, request];
    const reply = await send(request).catch(() => Response.error());
    const isLost = NO_REPLY.includes(reply.status);
    connected.value = !isLost;
    if (method === "DELETE") {
      const isRetry = unanswered.delete(url);
      if (isLost) unanswered.add(url);
      if (isRetry && reply.status === 404) return new Response(null, { status: 204 });
    }
    const isSignIn = method === "POST" && url.endsWith("/v1/session");
    const isCurrent = caller !== null && caller === user.value;
    if (reply.status === 401 && !isSignIn && isCurrent) expired.value = true;
    return reply;
  }
  return connect(location.origin, undefined, { fetch: watched });
}

export const server = watching(async (request) => {
  const reply = await fetch(request);
  await reply.clone().arrayBuffer(); // one that breaks off is lost too
  return reply;
});

/** The routes of whoever is signed in. */
export const me = (client = server) => client.user(user.value ?? "");

export const link = (path: keyof paths) =>
  path.replace("{user}", encodeURIComponent(user.value ?? ""));

/** Sends `file` by XMLHttpRequest, since `fetch` reports no progress. It has no time-out. */
export const uploading = (file: File, sent: (share: number) => void, cancel: AbortSignal) =>
  watching(async ({ method, url, headers }) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    for (const [name, value] of headers) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => sent(event.loaded / (event.total || 1));
    cancel.onabort = () => request.abort();
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.send(file);
    });
    if (cancel.aborted) return new Response(null, { status: CANCELLED });
    const { status, responseText } = request;
    return status ? new Response(responseText, { status }) : Response.error();
  });
