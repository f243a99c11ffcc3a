/** Ways of travelling in words, and a trip's line cut into its legs. */
import { latLng } from "leaflet";
import type { LatLon, Leg, Trip, Way } from "../../api/types";
import type { Line } from "../../map";

export const WAYS: Record<Way, string> = {
  walk: "Walk",
  run: "Run",
  bike: "Bike",
  vehicle: "Vehicle",
  car: "Car",
  motorcycle: "Motorcycle",
  bus: "Bus",
  tram: "Tram",
  subway: "Subway",
  train: "Train",
  ferry: "Ferry",
  flight: "Flight",
  unknown: "Mode unknown",
};

export const wayOf = (leg: Leg): Way => leg.detail ?? leg.mode;

/** A trip has one path, so each leg gets its share of that path's length. */
export function linesOf({ path, legs, distance_m }: Trip): Line[] {
  const along = [0];
  for (const [index, point] of path.slice(1).entries()) {
    along.push((along[index] ?? 0) + latLng(point).distanceTo(path[index] ?? point));
  }
  function pointAt(metres: number): LatLon {
    const after = Math.max(1, along.findLastIndex((one) => one < metres) + 1);
    const [a = [0, 0], b = a] = path.slice(after - 1, after + 1);
    const [from = 0, to = from] = along.slice(after - 1, after + 1);
    const share = (metres - from) / (to - from || 1);
    return [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])];
  }
  let end = 0;
  return (path.length > 1 ? legs : []).map(({ mode, distance_m: length }) => {
    const start = end;
    end += ((along.at(-1) ?? 0) * length) / (distance_m || 1);
    const between = path.filter((_, at) => (along[at] ?? 0) > start && (along[at] ?? 0) < end);
    return { mode, points: [pointAt(start), ...between, pointAt(end)] };
  });
}
