/** What a page of the browser's history showed, so that Back and a reload show it again. */
import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { randomId } from "./format";
import { user } from "./state";
import { tabSignal } from "./stored-signal";

const REMEMBERED = 12;
const RESTORE_MS = 5000;
const SCROLLING = ".panel, .page";

/** The history holds only this id. The rest is in the tab's storage, which signing out clears. */
export const pageId = signal("");
const recent = tabSignal<string[]>("pages", []);
let isRestoring = false;

const keyOf = (name: string) => `nextstop.page.${pageId.peek()}.${user.peek()}.${name}`;

export function notePage(): void {
  if (!history.state?.page) history.replaceState({ page: randomId().slice(0, 14) }, "");
  const id: string = history.state.page;
  recent.value = [...recent.value.filter((one) => one !== id), id].slice(-REMEMBERED);
  for (const key of Object.keys(sessionStorage)) {
    const [, part, page = ""] = key.split(".");
    if (part === "page" && !recent.value.includes(page)) sessionStorage.removeItem(key);
  }
  pageId.value = id;
}

export const recall = <T>(name: string): T | undefined =>
  JSON.parse(sessionStorage.getItem(keyOf(name)) ?? "null") ?? undefined;

export const remember = (name: string, value: unknown) =>
  sessionStorage.setItem(keyOf(name), JSON.stringify(value));

/** Whether a part of this page has been unfolded. The scroll can return only if that does too. */
export function useUnfolded(part: string): [boolean, (isUnfolded: boolean) => void] {
  const [, redraw] = useState({});
  function set(isUnfolded: boolean) {
    remember(`unfolded ${part}`, isUnfolded);
    redraw({});
  }
  return [recall<boolean>(`unfolded ${part}`) ?? false, set];
}

export function noteScroll({ target }: Event): void {
  if (!isRestoring && target instanceof Element && target.matches(SCROLLING)) {
    remember("scroll", target.scrollTop);
  }
}

/** It keeps trying while the screen loads and grows. Returns the function that stops it. */
export function restoreScroll(): () => void {
  const [top, until] = [recall<number>("scroll") ?? 0, Date.now() + RESTORE_MS];
  let frame = 0;
  (function scroll() {
    document.querySelector(SCROLLING)?.scrollTo(0, top);
    isRestoring = top > 0 && Date.now() < until && !!document.querySelector("[aria-busy=true]");
    if (isRestoring) frame = requestAnimationFrame(scroll);
  })();
  return () => cancelAnimationFrame(frame);
}
