/** Line icons on a square of 24. */
import type { Kind } from "../api/types";
import { lookOf } from "../lib/kinds";

const ring = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const PIN = `M12 21.5 6.6 14.4a6.8 6.8 0 1 1 10.8 0z${ring(12, 10.2, 2.3)}`;

const PATHS = {
  next: PIN,
  pin: PIN,
  routines: "M4 12a6 6 0 0 1 6-6h9l-3-3m3 3-3 3M20 12a6 6 0 0 1-6 6H5l3 3m-3-3 3-3",
  history: `${ring(12, 12, 9)}M12 7v5.5l3.5 2`,
  collect: `${ring(12, 12, 2)}M8 7.5a6 6 0 0 0 0 9M16 7.5a6 6 0 0 1 0 9M5 4.5a10.3 10.3 0 0 0 0 15M19 4.5a10.3 10.3 0 0 1 0 15`,
  settings: `M3.5 7.5h9m5 0h3M3.5 16.5h3m5 0h9${ring(15, 7.5, 2.5)}${ring(9, 16.5, 2.5)}`,
  discover: `${ring(12, 12, 9)}m12.8-3.8-2.3 5.3-5.3 2.3 2.3-5.3z`,
  friends: `${ring(9, 8.5, 3.3)}M2.5 19.5a6.5 5.5 0 0 1 13 0M15.5 5.5a3.3 3.3 0 0 1 0 6M18 14.8a6 5.5 0 0 1 3.5 4.7`,
  like: "M3.5 10.5h4V20h-4zM7.5 11l4-7.5c2 0 2.6 1.5 2.2 3l-.7 3h6a1.7 1.7 0 0 1 1.6 2.1l-1.6 6.9a2 2 0 0 1-2 1.5H7.5",
  dislike:
    "M3.5 13.5h4V4h-4zM7.5 13l4 7.5c2 0 2.6-1.5 2.2-3l-.7-3h6a1.7 1.7 0 0 0 1.6-2.1L19 5.5A2 2 0 0 0 17 4H7.5",
  save: "M6.5 4h11v16.5L12 16.5l-5.5 4z",
  eye: `M2.5 12a10.3 10.3 0 0 1 19 0 10.3 10.3 0 0 1-19 0${ring(12, 12, 2.6)}`,
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6.5 6.5 11 11m0-11-11 11",
  plus: "M12 5v14M5 12h14",
  left: "m14.5 6-6 6 6 6",
  right: "m9.5 6 6 6-6 6",
  directions: "M20 4 4 11l7 2 2 7z",
  locate: `${ring(12, 12, 6.5)}${ring(12, 12, 1.5)}M12 2.5v3m0 13v3M2.5 12h3m13 0h3`,
  map: "m3.5 6.5 5.5-2 6 2 5.5-2v13l-5.5 2-6-2-5.5 2zM9 4.5v13m6-11v13",
  fit: "M5 9.5V5h4.5m5 0H19v4.5m0 5V19h-4.5m-5 0H5v-4.5",
  edit: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4.5 15v4.5h15V15",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M4.5 15v4.5h15V15",
  phone: "M8.5 3h7a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2M11 17.5h2",
  bell: "M4.5 17h15l-1.5-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  person: `${ring(12, 8, 3.8)}M4.5 20.5a7.6 7 0 0 1 15 0`,
  search: `${ring(10.5, 10.5, 6.5)}M15.3 15.3 20 20`,
  walk: `${ring(13, 4.5, 1.6)}M8 20.5l3-6.5 1-5.5-4 2-.5 3M12 8.5l2 3.5 3 1M11 14l3.5 2.5.5 4`,
  bike: `${ring(6, 16, 3.5)}${ring(18, 16, 3.5)}M6 16l4-7h5.5M8.5 7H11m-1 2 3 7h5L15 6h2`,
  vehicle: "M4 17v-5l2.5-6h11L20 12v5zM4 12h16M6.5 17v2m11-2v2M7.5 14.5h.01m9 0h.01",
  flight:
    "M12 3.5c1.5 1.5 1.5 3 1.5 6l7 4.5v2l-7-2v4l2 2.5H8.5l2-2.5v-4l-7 2v-2l7-4.5c0-3 0-4.5 1.5-6",
  unknown: "M12 6h.01M12 12h.01M12 18h.01",
  home: "M4.5 10.5 12 4l7.5 6.5V20h-5v-6h-5v6h-5z",
  coffee:
    "M4.5 9.5h12V15a5 5 0 0 1-5 5h-2a5 5 0 0 1-5-5zM16.5 11H18a2.5 2.5 0 0 1 0 5h-1.5M8.5 4v2.5m4-2.5v2.5",
  drink: "M4.5 5h15L12 13.5zM12 13.5V20m-4 0h8",
  food: "M5 4v4.5a3 3 0 0 0 6 0V4M8 4v16M18.5 20V4c-3 1.5-4 5-4 9.5h4",
  travel:
    "M8.5 4h7a3 3 0 0 1 3 3v10h-13V7a3 3 0 0 1 3-3M5.5 11h13M9 14h.01M15 14h.01M8.5 17 7 20.5m8.5-3.5 1.5 3.5",
  sport: "M3.5 9.5v5M7 6.5v11m10-11v11m3.5-8v5M7 12h10",
  outdoors: "m12 3 5 7h-2.5l4.5 7H5l4.5-7H7zM12 17v4",
  culture: "M4 9l8-5 8 5zM6.5 12v5m5.5-5v5m5.5-5v5M4 20h16",
  shop: "M6 8h12l1 12H5zM9 11V7a3 3 0 0 1 6 0v4",
  work: "M4 8h16v11.5H4zM9 8V5h6v3M4 13.5h16",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

/** The coloured tile of a place. */
export function Badge({ kind, number }: { kind: Kind | null; number?: number }) {
  const look = lookOf(kind);
  return (
    <span class={`badge kind-${look}`} aria-hidden="true">
      <Icon name={look} />
      {number && <span class="badge-number">{number}</span>}
    </span>
  );
}
