import { divIcon, type Layer, type Map as LeafletMap, type Marker, marker } from "leaflet";
import { MarkerClusterGroup } from "leaflet.markercluster";
import type { Kind, Position } from "../api/types";
import { lookOf } from "../lib/kinds";

/** A label is kept out of this band at the top, where the map's buttons are, and off the sides. */
const LABEL_ROOM = { top: 135, side: 95 };

export interface Pin extends Position {
  id: string;
  title: string;
  /** Decides the colour. */
  kind: Kind | null;
  /** A number from the list beside the map. Without one, the pin is small. */
  number?: number;
}

/** Built from elements, never from HTML, so that a name is only ever text. */
export function pinMarker(pin: Pin, isSelected: boolean): Marker {
  const element = document.createElement("span");
  element.className = `pin kind-${lookOf(pin.kind)}`;
  element.classList.toggle("selected", isSelected);
  element.classList.toggle("small", !pin.number);
  element.textContent = String(pin.number ?? "");
  element.dataset.title = pin.title;
  return marker([pin.lat, pin.lon], {
    icon: divIcon({ html: element, className: "", iconSize: [30, 30] }),
    interactive: !isSelected, // it is lifted off its spot, where others may lie
    keyboard: false, // the list has every pin, and is the shorter way through them
    riseOnHover: true,
    zIndexOffset: isSelected ? 1000 : -(pin.number ?? 100),
  });
}

/** Pins that would cover each other become one, which a tap zooms in on or spreads out. */
export function clustered(markers: Marker[]): Layer {
  const group = new MarkerClusterGroup({
    maxClusterRadius: 26,
    animate: false,
    showCoverageOnHover: false,
    spiderfyDistanceMultiplier: 1.4,
    spiderLegPolylineOptions: { className: "track", weight: 1 },
    clusterLabel: (cluster) => `+${cluster.getChildCount()} places`,
    iconCreateFunction: (cluster) =>
      divIcon({ html: `+${cluster.getChildCount()}`, className: "cluster", iconSize: [32, 26] }),
  });
  return group.addLayers(markers) as unknown as Layer; // its types are those of Leaflet 2
}

/** Turns a pin's label towards the middle of the map, where nothing covers it or cuts it off. */
export function placeLabel(map: LeafletMap, pin: Marker): void {
  const { x, y } = map.latLngToContainerPoint(pin.getLatLng());
  const classes = pin.getElement()?.firstElementChild?.classList;
  classes?.toggle("label-below", y < LABEL_ROOM.top);
  classes?.toggle("label-right", x < LABEL_ROOM.side);
  classes?.toggle("label-left", x > map.getSize().x - LABEL_ROOM.side);
}

export function youMarker({ lat, lon }: Position): Marker {
  const icon = divIcon({ className: "you", iconSize: [18, 18] });
  return marker([lat, lon], { icon, interactive: false, keyboard: false, zIndexOffset: -500 });
}
