/** Records GPS into the queue for as long as the app is on screen. */

import { signal } from "@preact/signals";
import { latLng } from "leaflet";
import type { Fix } from "../api/types";
import { notePosition, whyNotLocated } from "./position";
import { enqueue, flush } from "./queue";
import { expired, user } from "./state";
import { storedSignal } from "./stored-signal";

const MOVED_M = 25;
const STILL_MS = 30_000;
const PRECISE = { enableHighAccuracy: true, timeout: 30_000 };

/** Whose fixes are being recorded. Remembered, so that recording resumes when the app reopens. */
export const recordingFor = storedSignal("recording");
export const lastFix = signal<Fix | null>(null);
export const recordingError = signal<string | null>(null);

let stopWatching: (() => void) | undefined;

/** Starts or stops the watch, to match what the user chose. */
export function syncRecorder(): void {
  stopWatching?.();
  stopWatching = undefined;
  lastFix.value = null;
  const owner = user.value;
  if (owner === null || recordingFor.value !== owner || expired.value || document.hidden) return;

  recordingError.value = null;
  const watch = navigator.geolocation.watchPosition((at) => recordFix(owner, at), fail, PRECISE);
  // A watch is silent while the phone lies still, and a stay is made of just such fixes.
  const timer = setInterval(
    () => navigator.geolocation.getCurrentPosition((at) => recordFix(owner, at), fail, PRECISE),
    2 * STILL_MS,
  );
  const wakeLock = navigator.wakeLock?.request("screen").catch(() => null);
  stopWatching = () => {
    navigator.geolocation.clearWatch(watch);
    clearInterval(timer);
    wakeLock?.then((lock) => lock?.release());
  };
}

function recordFix(owner: string, found: GeolocationPosition): void {
  if (recordingFor.value !== owner) return;
  notePosition(found);
  const { coords, timestamp } = found;
  recordingError.value = null;
  const [lat, lon, last] = [coords.latitude, coords.longitude, lastFix.value];
  const isNear = last && latLng(lat, lon).distanceTo([last.lat, last.lon]) < MOVED_M;
  if (isNear && timestamp - Date.parse(last.time) < STILL_MS) return;
  const time = new Date(timestamp).toISOString();
  const fix = { time, lat, lon, accuracy_m: coords.accuracy, device: "browser" };
  enqueue(owner, fix).then(
    flush,
    () => (recordingError.value = "This device has no room to keep fixes."),
  );
  lastFix.value = fix;
}

function fail(error: GeolocationPositionError): void {
  if (error.code === error.PERMISSION_DENIED) recordingFor.value = null;
  recordingError.value = whyNotLocated(error);
}
