/** A screen with a map: above the list on a phone, and beside it on a desktop. */
import { type FitBoundsOptions, latLngBounds, layerGroup, polyline } from "leaflet";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { LatLon, Leg, Overview } from "../api/types";
import { Icon } from "../ui/icon";
import { addBasemap, hasBasemap, useBasemap } from "./basemap";
import { clustered, type Pin, pinMarker, placeLabel, youMarker } from "./pins";
import { addSketch } from "./sketch";
import { streetLayer, tileHost, useTiles } from "./tiles";
import { useMap } from "./use-map";

const FIT: FitBoundsOptions = {
  paddingTopLeft: [48, 88],
  paddingBottomRight: [48, 44],
  maxZoom: 16,
  animate: false,
};
const [CLOSE_ZOOM, WALK_ZOOM] = [15, 17.5];

export interface Line {
  mode: Leg["mode"];
  points: LatLon[];
}

interface Props {
  me: Overview | undefined;
  pins: Pin[];
  track?: LatLon[][];
  /** The legs of trips, over the track. */
  lines?: Line[];
  /** Straight lines between the stops of an outing. */
  path?: LatLon[];
  you?: LatLon;
  selected: string | undefined;
  onSelect: (id: string) => void;
  children: ComponentChildren;
}

export function MapScreen(props: Props) {
  const { me, pins, track, lines, path, you, selected, onSelect, children } = props;
  const [element, panel] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const map = useMap(element);
  const [hasTiles, setTiles] = useTiles();
  const [areTilesFailing, setTilesFailing] = useState(false);
  const points = [...pins.map((pin): LatLon => [pin.lat, pin.lon]), ...(track?.flat() ?? [])];
  if (you) points.push(you);
  if (!points.length && me?.position) points.push(me.position);
  const bounds = points.length ? latLngBounds(points) : undefined;
  const lastTrackedDay = me?.fixes && !track ? me.last_day : null;
  const basemap = useBasemap();
  const isCovered = basemap && points.some((point) => basemap.bounds.contains(point));

  useEffect(() => {
    if (!map || !bounds) return;
    const fit = () => map.fitBounds(bounds, path ? { ...FIT, maxZoom: WALK_ZOOM } : FIT);
    fit().on("resize", fit);
    return () => void map.off("resize", fit);
  }, [map, bounds?.toBBoxString()]);

  useEffect(() => {
    if (!map || !bounds || basemap === undefined) return;
    if (isCovered) return addBasemap(map, basemap);
    if (!hasTiles) return addSketch(map, lastTrackedDay);
    const streets = streetLayer()
      .on("tileerror", () => setTilesFailing(true))
      .on("tileload", () => setTilesFailing(false))
      .addTo(map);
    return () => {
      streets.remove();
      setTilesFailing(false);
    };
  }, [map, basemap, isCovered, hasTiles, lastTrackedDay, !bounds]);

  useEffect(() => {
    if (!map || !track) return;
    const draw = (points: LatLon[] | LatLon[][], look: string) =>
      polyline(points, { className: `track ${look}`, interactive: false });
    const legs = lines?.map(({ points, mode }) => draw(points, `leg mode-${mode}`)) ?? [];
    const group = layerGroup([draw(track, legs.length ? "faint" : ""), ...legs]).addTo(map);
    return () => void group.remove();
  }, [map, track, lines]);

  useEffect(() => {
    if (!map || !path) return;
    const line = polyline(path, { className: "track planned", interactive: false }).addTo(map);
    return () => void line.remove();
  }, [map, JSON.stringify(path)]);

  useEffect(() => {
    if (!map) return;
    const markerOf = (pin: Pin) =>
      pinMarker(pin, pin.id === selected)
        .on("click", () => reveal(pin.id))
        .on("mouseover", ({ target }) => placeLabel(map, target));
    const chosen = pins.filter((pin) => pin.id === selected).map(markerOf);
    const others = clustered(pins.filter((pin) => pin.id !== selected).map(markerOf));
    const group = layerGroup([others, ...chosen]).addTo(map);
    if (you) group.addLayer(youMarker({ lat: you[0], lon: you[1] }));
    const placeLabels = () => {
      for (const one of chosen) placeLabel(map, one);
    };
    if (chosen[0]) map.panInside(chosen[0].getLatLng(), FIT);
    map.on("moveend", placeLabels);
    placeLabels();
    return () => void map.off("moveend", placeLabels).removeLayer(group);
  }, [map, selected, JSON.stringify([pins, you])]);

  function reveal(id: string) {
    onSelect(id);
    panel.current
      ?.querySelector(`[data-pin="${CSS.escape(id)}"]`)
      ?.scrollIntoView({ block: "nearest" });
  }

  // Whatever in the list is touched or reached by keyboard is picked out on the map.
  function selectPinOf({ target, type }: Event) {
    if (!(target instanceof Element)) return;
    const id = target.closest<HTMLElement>("[data-pin]")?.dataset.pin;
    const pin = pins.find((one) => one.id === id);
    if (!pin) return;
    onSelect(pin.id);
    if (type === "pointerup" && !target.closest(".button, .round")) {
      map?.setView([pin.lat, pin.lon], Math.max(map.getZoom(), CLOSE_ZOOM), { animate: false });
    }
  }

  return (
    <div class={`map-screen ${me && !bounds ? "bare" : ""}`}>
      <div class="panel stack" ref={panel} onPointerUp={selectPinOf} onFocusIn={selectPinOf}>
        {children}
      </div>
      <section class="map-frame" aria-label="Map">
        <div class="map" ref={element} />
        {bounds && (
          <button
            type="button"
            class="round fit"
            aria-label="Show everything"
            title="Show everything"
            onClick={() => map?.fitBounds(bounds, FIT)}
          >
            <Icon name="fit" />
          </button>
        )}
        {bounds && hasBasemap && basemap !== undefined && !isCovered && (
          <p class="tiles-offer">{basemap ? "No street map here" : "Streets cannot be loaded"}</p>
        )}
        {bounds && !hasBasemap && (
          <button type="button" class="tiles-offer" onClick={() => setTiles(!hasTiles)}>
            <Icon name="map" />
            <span class="lines">
              {hasTiles ? "Hide streets" : "Show streets"}
              {!hasTiles && <small>{tileHost} will see this area</small>}
            </span>
          </button>
        )}
        {areTilesFailing && (
          <p
            class="problem map-problem"
            role="alert"
          >{`Streets cannot be loaded from ${tileHost}.`}</p>
        )}
        {me && !bounds && <p class="map-note soft">Your places will appear here.</p>}
      </section>
    </div>
  );
}
