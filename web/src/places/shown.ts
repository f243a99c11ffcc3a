/** Tells the server which suggestions came on screen, so that lists move on from day to day. */
import { useEffect, useRef } from "preact/hooks";
import { guide } from "../api/guide";
import { pageId } from "../lib/page-memory";

const BATCH_MS = 400;

const noted = new Set<string>();
const waiting: Parameters<typeof guide.addEvents>[0] = [];

function note(place_id: string, request_id: string): void {
  if (noted.has(pageId.peek() + place_id)) return;
  noted.add(pageId.peek() + place_id);
  // A lost report costs only a little variety, so it is not sent again.
  const send = () => guide.addEvents(waiting.splice(0)).catch(() => {});
  if (!waiting.length) setTimeout(send, BATCH_MS);
  waiting.push({ place_id, kind: "shown", request_id });
}

/** Returns the ref for the element that shows the place. */
export function useShown(placeId: string, requestId: string | null | undefined) {
  const element = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!requestId || !element.current) return;
    const observer = new IntersectionObserver(
      (seen) => seen.some((one) => one.isIntersecting) && note(placeId, requestId),
      { threshold: 0.4 },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [placeId, requestId]);
  return element;
}
