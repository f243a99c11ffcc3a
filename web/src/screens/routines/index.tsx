/** The user's routines, and the week that they predict. */

import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Arrival, Habit } from "../../api/types";
import { areaName, nameOf } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { areaKind, placeKind } from "../../lib/kinds";
import { route } from "../../lib/state";
import { tabSignal } from "../../lib/stored-signal";
import { dayOf, todayAt } from "../../lib/time";
import { MapScreen } from "../../map";
import type { Pin } from "../../map/pins";
import { HistoryEnd } from "../../ui/history-end";
import { Await, Heading } from "../../ui/parts";
import { TodayViews } from "../today/views";
import { Legend, RoutineCard } from "./routine";
import { TooLittle } from "./too-little";
import { Week } from "./week";

const chosen = tabSignal<string>("forecast-day");

export function Routines() {
  const isWeek = route.value[1] === "week";
  const [selected, setSelected] = useState<string>();
  const me = useLoad(api.overview).data;
  const routines = useLoad(async () => (isWeek ? undefined : api.routines()), isWeek);
  const forecast = useLoad(async () => (isWeek ? api.forecast() : undefined), isWeek);
  const first = forecast.data?.[0]?.time ?? "";
  const day = chosen.value && chosen.value >= todayAt(first) ? chosen.value : dayOf(first);
  const arrivals = forecast.data?.filter(({ time }) => dayOf(time) === day) ?? [];
  const areas = areaPins(isWeek ? arrivals : (routines.data ?? []));
  const numberOf = (habit: Habit) => areas.find((pin) => pin.id === habit.area_id)?.number;
  const pins = isWeek ? [...areas, ...placePins(arrivals)] : areas;
  return (
    <MapScreen me={me} pins={pins} selected={selected ?? pins[0]?.id} onSelect={setSelected}>
      <Heading title="Routines" />
      <TodayViews current={isWeek ? "Week" : "Routines"} />
      <HistoryEnd me={me} />
      {isWeek ? (
        <Await loaded={forecast}>
          {(week) =>
            week.length ? (
              <Week
                week={week}
                day={day}
                onDay={(date) => (chosen.value = date)}
                numberOf={numberOf}
              />
            ) : (
              <TooLittle me={me} isWeek />
            )
          }
        </Await>
      ) : (
        <Await loaded={routines}>
          {(found) =>
            found.length ? (
              <>
                <Legend />
                <ul class="stack" aria-label="Routines">
                  {found.map((routine) => (
                    <RoutineCard
                      key={routine.area_id + routine.description}
                      routine={routine}
                      number={numberOf(routine)}
                    />
                  ))}
                </ul>
              </>
            ) : (
              <TooLittle me={me} />
            )
          }
        </Await>
      )}
    </MapScreen>
  );
}

function areaPins(habits: Habit[]): Pin[] {
  const distinct = new Map(habits.map((habit) => [habit.area_id, habit]));
  return [...distinct.values()].map(({ area_id, area_name, lat, lon }, index) => ({
    id: area_id,
    title: areaName(area_name),
    kind: areaKind(area_name),
    lat,
    lon,
    number: index + 1,
  }));
}

function placePins(arrivals: Arrival[]): Pin[] {
  const distinct = new Map(arrivals.flatMap(({ places }) => places).map((p) => [p.place_id, p]));
  return [...distinct].map(([id, place]) => ({
    ...place,
    id,
    title: nameOf(place),
    kind: placeKind(place),
  }));
}
