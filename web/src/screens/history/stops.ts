/** A day's visits and stays, merged into one timeline. */
import type { Day, Edit, Kind, Position, Stay, Visit } from "../../api/types";
import { nameOf } from "../../lib/format";
import { placeKind } from "../../lib/kinds";

export interface Stop extends Position {
  id: string;
  title: string;
  kind: Kind | null;
  number: number;
  start: string;
  end: string | null;
  ongoing: boolean;
  visit?: Visit;
  /** For a stay whose visit the user has deleted. */
  deletion?: Edit;
  stay?: Stay;
  area?: Day["areas"][string];
}

// People check in as they walk up, a little before the fixes settle.
const EARLY_MS = 5 * 60_000;

const contains = (stay: Stay, visit: Pick<Visit, "time" | "end">) =>
  Date.parse(stay.start) <= Date.parse(visit.end ?? visit.time) + (visit.end ? 0 : EARLY_MS) &&
  Date.parse(visit.time) <= Date.parse(stay.end);

export function stopsOf({ visits, stays, areas }: Day, edits: Edit[]): Stop[] {
  const visited = visits.map((visit) => {
    const stay = stays.findLast((one) => contains(one, visit));
    const { id, lat, lon, time: start } = visit;
    const [end, ongoing] = [visit.end ?? stay?.end ?? null, stay?.ongoing ?? false];
    const area = areas[id];
    const title = nameOf({
      ...visit,
      name: visit.name ?? (visit.label ? null : (area?.name ?? null)),
    });
    const kind = placeKind(visit);
    return { id, lat, lon, start, end, ongoing, title, kind, visit, stay, area };
  });
  const others = stays
    .filter((stay) => !visits.some((visit) => contains(stay, visit)))
    .map((stay) => {
      const deletion = edits.find(
        ({ kind, time, end }) => kind === "deleted_visit" && time && contains(stay, { time, end }),
      );
      const title = deletion ? "A visit that you deleted" : "A stay with no visit";
      return { ...stay, id: stay.start, title, kind: null, deletion };
    });
  return [...visited, ...others]
    .sort((a, b) => Date.parse(a.start) - Date.parse(b.start))
    .map((stop, index) => ({ ...stop, number: index + 1 }));
}
