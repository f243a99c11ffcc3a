import { control, Map as LeafletMap } from "leaflet";
import { useEffect, useState } from "preact/hooks";

// Leaflet's zoom animation outlives a map that is removed during it, and then throws.
const OPTIONS = {
  zoomControl: false,
  fadeAnimation: false,
  zoomAnimation: false,
  zoomSnap: 0.25,
  minZoom: 2,
  maxZoom: 19,
};

/** A Leaflet map that lasts as long as the component. */
export function useMap(element: { current: HTMLElement | null }): LeafletMap | undefined {
  const [map, setMap] = useState<LeafletMap>();
  useEffect(() => {
    if (!element.current) return;
    const made = new LeafletMap(element.current, OPTIONS).setView([20, 0], 2);
    made.attributionControl.setPrefix(false);
    made.addControl(control.zoom({ position: "bottomright" }));
    made.addControl(control.scale({ imperial: false }));
    const watcher = new ResizeObserver(() => made.invalidateSize());
    watcher.observe(element.current);
    setMap(made);
    return () => {
      watcher.disconnect();
      made.remove();
    };
  }, []);
  return map;
}
