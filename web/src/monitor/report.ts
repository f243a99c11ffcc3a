/** Fetching the operator's report with a key, which is kept for as long as the tab is open. */
import { signal } from "@preact/signals";
import { type ApiError, connect, type Reply } from "nextstop-client";

export type Report = Reply<"MonitorReport">;
export type Figures = Reply<"Figures">;
export type Span = "day" | "week" | "month" | "quarter";

const STORED_AS = "nextstop-monitor-key";
const TIMEOUT_MS = 30_000;

export const key = signal(sessionStorage.getItem(STORED_AS));
export const shown = signal<{ span: Span; report: Report } | null>(null);
export const span = signal<Span>("day");
export const trouble = signal<string | null>(null);
let latest = 0;
let cause: string | null = null;

export function setKey(given: string | null, why: string | null = null) {
  if (given === null) sessionStorage.removeItem(STORED_AS);
  else sessionStorage.setItem(STORED_AS, given);
  latest++;
  [key.value, shown.value, trouble.value] = [given, null, why];
}

/** A slow reply must not be dropped for a newer request, or no fault would ever show. */
export async function keepRefreshing(everyMs: number, signal: AbortSignal) {
  while (!signal.aborted) {
    if (!document.hidden) await refresh();
    await new Promise((resolve) => setTimeout(resolve, everyMs));
  }
}

export async function refresh() {
  const [mine, asked] = [++latest, span.value];
  const server = connect(location.origin, key.value ?? "", { timeoutMs: TIMEOUT_MS });
  try {
    const report = await server.get("/monitoring", { span: asked });
    cause = null;
    if (mine === latest) [shown.value, trouble.value] = [{ span: asked, report }, null];
  } catch (error) {
    if (mine !== latest) return;
    const { status, code, message } = error as ApiError;
    if (status === 401 || status === 403) return setKey(null, message);
    trouble.value = cause ?? (code ? message : "The server cannot be reached.");
    cause = await healthFault();
    if (cause && trouble.value && key.value) trouble.value = cause;
  }
}

/** `/health` needs neither a key nor a free thread, so it can name a cause when all else fails. */
async function healthFault(): Promise<string | null> {
  try {
    const reply = await fetch("/health", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return (await reply.json()).error?.message ?? null;
  } catch {
    return null;
  }
}
