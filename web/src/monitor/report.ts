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

export function setKey(given: string | null, why: string | null = null) {
  if (given === null) sessionStorage.removeItem(STORED_AS);
  else sessionStorage.setItem(STORED_AS, given);
  latest++;
  [key.value, shown.value, trouble.value] = [given, null, why];
}

export async function refresh() {
  const [mine, asked] = [++latest, span.value];
  const server = connect(location.origin, key.value ?? "", { timeoutMs: TIMEOUT_MS });
  try {
    const report = await server.get("/monitoring", { span: asked });
    if (mine === latest) [shown.value, trouble.value] = [{ span: asked, report }, null];
  } catch (error) {
    if (mine !== latest) return;
    const { status, code, message } = error as ApiError;
    const why = code ? message : "The server cannot be reached.";
    if (status === 401 || status === 403) setKey(null, why);
    else trouble.value = why;
  }
}
