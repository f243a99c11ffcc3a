/** A client for a nextstop server, for Node.js and browsers. It never repeats a request. */
import createClient from "openapi-fetch";
import type { Client, Method } from "./types.js";

export type { paths } from "#schema";
export type { Body, Client, Reply, UserClient } from "./types.js";

/** Statuses after which a request may or may not have been done. The last two are a proxy's. */
export const NO_REPLY = [0, 502, 504];
const UNREACHABLE = "The server cannot be reached. Check your connection.";
const PAGE_ITEMS = 1000;

export class ApiError extends Error {
  override name = "ApiError";

  /** `status` is 0 when no reply came from the server. `code` and `field` are the server's. */
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
    options?: ErrorOptions,
    readonly field?: string,
  ) {
    super(message, options);
  }
}

export interface Options {
  /** For each request, with the reading of its reply. The default is a minute. */
  timeoutMs?: number;
  fetch?: (request: Request) => Promise<Response>;
}

type Arguments = Record<string, unknown>;
type Refusal = { code: string; message: string; field: string | null };
type Outcome = { response: Response; data?: string; error?: unknown };

/** With no token, a page of the server's own origin is known by its session's cookie. */
export function connect(url: string, token?: string, options: Options = {}): Client {
  // The types are applied once, to the whole that is returned.
  const request = createClient({
    baseUrl: new URL(url).href,
    fetch: options.fetch,
    credentials: token === undefined ? "same-origin" : "omit",
    headers:
      token === undefined
        ? { "X-Requested-With": "app" }
        : { Authorization: `Bearer ${encodeURIComponent(token.trim())}` },
  }).request as (method: Method, path: string, init: object) => Promise<Outcome>;

  async function call(method: Method, path: string, { body, ...named }: Arguments) {
    const query = Object.entries(named).filter(([name]) => !path.includes(`{${name}}`));
    const outcome = await request(method, path, {
      params: { path: named, query: Object.fromEntries(query) },
      body,
      ...(body instanceof Blob && {
        bodySerializer: () => body,
        headers: { "Content-Type": "application/octet-stream" },
      }),
      parseAs: "text",
      signal: AbortSignal.timeout(options.timeoutMs ?? 60_000),
    }).catch((cause) => {
      throw new ApiError(0, UNREACHABLE, undefined, { cause });
    });
    return replyIn(outcome);
  }

  function scope(prefix: string, given: Arguments = {}) {
    const by = (method: Method) => (path: string, named?: Arguments) =>
      call(method, prefix + path, { ...named, ...given });
    const [get, post, put, patch] = [by("get"), by("post"), by("put"), by("patch")];
    async function all(path: string, named?: Arguments) {
      const items = [];
      for (let offset = 0; offset !== null; ) {
        const page = await get(path, { ...named, limit: PAGE_ITEMS, offset });
        items.push(...page.items);
        offset = page.next_offset;
      }
      return items;
    }
    return { get, post, put, patch, delete: by("delete"), all };
  }

  const user = (id: string) => scope("/v1/users/{user}", { user: id });
  return { ...scope("/v1"), user } as Client;
}

function replyIn({ response: { ok, status, headers }, data, error }: Outcome) {
  if (NO_REPLY.includes(status)) throw new ApiError(0, UNREACHABLE);
  // Such as a Wi-Fi sign-in page, whose 200 must not count as the server's.
  const foreign = () => new ApiError(0, `The reply (status ${status}) did not come from nextstop.`);
  if (error && typeof error === "string") throw foreign();
  if (!ok) {
    const said = (error as { error?: Refusal } | undefined)?.error;
    throw new ApiError(
      status,
      said?.message ?? `The server refused (status ${status}).`,
      said?.code,
      undefined,
      said?.field ?? undefined,
    );
  }
  if (headers.get("Content-Type")?.startsWith("text/calendar")) return data;
  try {
    return data ? JSON.parse(data) : undefined;
  } catch {
    throw foreign();
  }
}
