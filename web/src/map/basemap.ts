/** Streets from the operator's own PMTiles file, drawn here in the device's own fonts. */

import { DARK, type Flavor, LIGHT } from "@protomaps/basemaps";
import { type GridLayer, type LatLngBounds, type Map as LeafletMap, latLngBounds } from "leaflet";
import { useEffect, useState } from "preact/hooks";
import { labelRules, leafletLayer, paintRules } from "protomaps-leaflet";
import { server } from "../api/client";
import { connected, revision, setting } from "../lib/state";

const CREDIT =
  '<a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noreferrer">© OpenStreetMap</a>';

// Muted where the stock colours would outshine the pins, and lifted where roads would vanish.
const BY_DAY: Flavor = {
  ...LIGHT,
  water: "#b5d8e2",
  park_b: "#c2ddc0",
  roads_label_minor: "#6c6466",
  roads_label_major: "#5f585a",
};
const BY_NIGHT: Flavor = {
  ...DARK,
  earth: "#1d2322",
  water: "#17303a",
  buildings: "#2c3432",
  major: "#4c5854",
  roads_label_minor: "#8f9b96",
  roads_label_major: "#a3b0ab",
  city_label: "#c3ccc8",
};

/** A server with a basemap names no source of tiles, so that the app asks no other origin. */
export const hasBasemap = !setting("tiles");

export interface Basemap {
  bounds: LatLngBounds;
  /** Kept from one screen to the next, with the tiles that they have read. */
  layers: Record<"light" | "dark", GridLayer>;
}

let opened: Promise<Basemap | null> | undefined;
connected.subscribe(() => (opened = undefined)); // a layer remembers its failed reads for good

async function open(): Promise<Basemap | null> {
  const { coverage } = await server.get("/basemap");
  if (!coverage) return null;
  const bounds = latLngBounds([coverage.south, coverage.west], [coverage.north, coverage.east]);
  const layer = (flavor: Flavor) =>
    leafletLayer({
      url: "/v1/basemap.pmtiles",
      paintRules: paintRules(flavor),
      labelRules: labelRules(flavor, navigator.language.slice(0, 2)),
      maxDataZoom: coverage.max_zoom,
      maxZoom: 19,
      attribution: CREDIT,
      className: "basemap",
    }) as unknown as GridLayer;
  return { bounds, layers: { light: layer(BY_DAY), dark: layer(BY_NIGHT) } };
}

/** Undefined until it is known, and null if there is none or it cannot be read. */
export function useBasemap(): Basemap | null | undefined {
  const [basemap, setBasemap] = useState<Basemap | null | undefined>(hasBasemap ? undefined : null);
  useEffect(() => {
    if (!hasBasemap || (basemap && !connected.value)) return;
    opened ??= open().catch(() => {
      opened = undefined;
      return null;
    });
    opened.then(setBasemap);
  }, [connected.value, revision.value]);
  return basemap;
}

/** Returns the function that removes it. */
export function addBasemap(map: LeafletMap, { layers }: Basemap): () => void {
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  const hide = () => map.removeLayer(layers.light).removeLayer(layers.dark);
  const show = () => hide().addLayer(layers[scheme.matches ? "dark" : "light"]);
  show();
  scheme.addEventListener("change", show);
  return () => {
    scheme.removeEventListener("change", show);
    hide();
  };
}
