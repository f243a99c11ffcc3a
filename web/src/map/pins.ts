import { divIcon, type Marker, marker } from "leaflet";
import type { Spot } from "../api/types";
import { kindOf } from "../lib/kinds";

export interface Pin extends Spot {
  id: string;
  title: string;
  /** Decides the colour. */
  words: string | null;
  /** A number from the list beside the map. Without one, the pin is small. */
  mark?: number;
}

/** Built from elements, never from HTML, so that a name is only ever text. */
export function pinMarker(pin: Pin, isSelected: boolean): Marker {
  const face = document.createElement("span");
  face.className = `pin kind-${kindOf(pin.words)}`;
  face.classList.toggle("selected", isSelected);
  face.classList.toggle("small", !pin.mark);
  face.textContent = String(pin.mark ?? "");
  face.dataset.title = pin.title;
  return marker([pin.lat, pin.lon], {
    icon: divIcon({ html: face, className: "", iconSize: [30, 30] }),
    keyboard: false, // the list has every pin, and is the shorter way through them
    riseOnHover: true,
    zIndexOffset: isSelected ? 1000 : -(pin.mark ?? 100),
  });
}

export function youMarker({ lat, lon }: Spot): Marker {
  const icon = divIcon({ className: "you", iconSize: [18, 18] });
  return marker([lat, lon], { icon, interactive: false, keyboard: false, zIndexOffset: -500 });
}
