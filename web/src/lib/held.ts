import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../api/client";
import type { Loaded } from "./hooks";
import { recall, remember } from "./page-memory";
import { revision } from "./state";

const FRESH_MS = 10 * 60_000;

type Answer<T> = { asked?: string; data?: T; error?: string; atMs?: number };

/**
 * Like `useLoad`, but a list holds still, through Back and a reload too: feedback would re-rank it
 * under the finger. Only a failed or old one is loaded again when the data changes, and none is
 * shown under another `key`. A page can hold one list.
 */
export function useHeld<T>(load: () => Promise<T>, key: unknown) {
  const [last, setLast] = useState(() => recall<Answer<T>>("list") ?? {});
  const asked = JSON.stringify(key);
  function show(data: T) {
    const answer = { asked, data, atMs: Date.now() };
    remember("list", answer);
    setLast(answer);
  }
  useEffect(() => {
    if (last.asked === asked && Date.now() - (last.atMs ?? 0) < FRESH_MS) return;
    let isCurrent = true;
    setLast({});
    load().then(
      (data) => isCurrent && show(data),
      (error) => isCurrent && setLast({ asked, error: messageOf(error) }),
    );
    return () => void (isCurrent = false);
  }, [asked, revision.value]);
  const loaded: Loaded<T> = last.asked === asked ? { ...last, busy: false } : { busy: true };
  return { ...loaded, show };
}
