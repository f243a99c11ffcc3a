/** The one position that the whole app uses, with its age. This tab keeps it until it is closed. */
import type { LatLon } from "../api/types";
import { tabSignal } from "./stored-signal";
import { ago } from "./time";

export interface Here {
  at: LatLon;
  atMs: number;
}

const [FRESH_MS, USABLE_MS] = [30_000, 15 * 60_000];
/** A list does not wait as long as a user who has asked to be found. */
const [PATIENT_MS, HASTY_MS] = [30_000, 4000];
const INSECURE =
  "A browser shares your location only over HTTPS. Open the app by an https address.";

export const here = tabSignal<Here>("here");
/** Goes up when the user asks to be found, which even a list that holds still must follow. */
export const timesLocated = tabSignal("times-located", 0);

export function whyNotLocated(error: GeolocationPositionError): string {
  if (!isSecureContext) return INSECURE;
  return error.code === error.PERMISSION_DENIED
    ? "Location is blocked for this app. Allow it in your browser's settings, then try again."
    : "Your location is not available just now.";
}

export function notePosition({ coords }: GeolocationPosition): Here {
  here.value = { at: [coords.latitude, coords.longitude], atMs: Date.now() };
  return here.value;
}

export function locate(timeout = PATIENT_MS): Promise<Here> {
  return new Promise((resolve, reject) =>
    navigator.geolocation.getCurrentPosition(
      (found) => resolve(notePosition(found)),
      (error) => reject(new Error(whyNotLocated(error))),
      { enableHighAccuracy: true, timeout, maximumAge: 0 },
    ),
  );
}

export const isFresh = ({ atMs }: Here) => Date.now() - atMs < FRESH_MS;

/** Nothing unless the user has been located. If the device fails, a recent position will do. */
export async function freshHere(): Promise<Here | undefined> {
  const last = here.peek();
  if (!last || isFresh(last)) return last;
  return locate(HASTY_MS).catch(() => {
    if (Date.now() - last.atMs > USABLE_MS) here.value = undefined;
    return here.peek();
  });
}

/** Also before the user has asked in this tab, if the browser would not have to ask them. */
export async function hereIfAllowed(): Promise<Here | undefined> {
  const allowed = await navigator.permissions?.query({ name: "geolocation" }).catch(() => null);
  if (here.peek() || allowed?.state !== "granted") return freshHere();
  return locate(HASTY_MS).catch(() => undefined);
}

const isCurrent = ({ atMs }: Here) => Date.now() - atMs < 2 * FRESH_MS;

/** What distances are from, as in "300 m from you". */
export const originName = (from: Here | undefined) =>
  !from ? "your last stop" : isCurrent(from) ? "you" : "where you were";

export const whereYouAre = (from: Here) =>
  isCurrent(from) ? "where you are" : `where you were ${ago(new Date(from.atMs).toISOString())}`;
