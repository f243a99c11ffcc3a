/** Keeps the sketch supplied with the places in view and the user's latest tracks. */
import type { Map as LeafletMap } from "leaflet";
import { api } from "../api";
import type { LatLon } from "../api/types";
import { Sketch } from "./sketch";

const TRACKED_DAYS = 7;
const SETTLE_MS = 150;

/** Returns the function that removes it. A failure only leaves the map barer, so none is shown. */
export function addBackdrop(map: LeafletMap, lastTrackedDay: string | null): () => void {
  const sketch = new Sketch({ maxZoom: 19 }).addTo(map);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  const repaint = () => sketch.show();
  let timer = 0;
  let isShown = true;

  async function loadPlaces() {
    const asked = timer;
    const { lat, lng } = map.getCenter().wrap();
    const places = await api.search({ near: [lat, lng], limit: 1000 });
    if (isShown && asked === timer) sketch.show(places);
  }

  async function loadTracks() {
    const tracks: LatLon[][] = [];
    for (let day = lastTrackedDay, n = 0; day && isShown && n < TRACKED_DAYS; n++) {
      const found = await api.day(day);
      tracks.push(...found.track);
      day = found.previous_day;
    }
    if (isShown && tracks.length) sketch.show(undefined, tracks);
  }

  function moved() {
    clearTimeout(timer);
    timer = setTimeout(() => loadPlaces().catch(() => {}), SETTLE_MS);
  }

  map.on("moveend", moved);
  scheme.addEventListener("change", repaint);
  moved();
  loadTracks().catch(() => {});
  return () => {
    isShown = false;
    clearTimeout(timer);
    map.off("moveend", moved);
    scheme.removeEventListener("change", repaint);
    sketch.remove();
  };
}
