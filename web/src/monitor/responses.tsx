/** How people respond to lists, and the experiments. These scan every event, so they load seldom. */
import { useSignal } from "@preact/signals";
import { connect, type Reply } from "nextstop-client";
import { useEffect } from "preact/hooks";
import { count, day, hour, percent } from "./format";
import { withCode } from "./records";
import { key } from "./report";

type Experiment = Reply<"Experiment">;
type Estimate = Reply<"Estimate"> | null;
type Loaded = { time: string; experiments: Experiment[]; rates: Reply<"RowResponses">[] };

const TIMEOUT_MS = 300_000;
const ROWS: Record<string, string> = {
  discover: "New places",
  recommend: "Where next",
  similar: "Similar places",
  trending: "Trending",
};

const points = (gain: number) => `${gain > 0 ? "+" : ""}${(100 * gain).toFixed(1)}`;

function Rate({ of }: { of: Estimate }) {
  if (!of) return <td class="soft">Too few users</td>;
  return (
    <td>
      <strong>{percent(of.value)}</strong>
      <span class="soft">{`${percent(of.low)} to ${percent(of.high)}`}</span>
    </td>
  );
}

function Table(props: { of: string; rows: [string, string, Reply<"Responses">][] }) {
  return (
    <table>
      <thead>
        <tr>
          {[props.of, "Users", "Clicked", "Visited"].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map(([name, detail, { users, shown, click_rate, hit_rate }]) => (
          <tr key={name + detail}>
            <th scope="row">
              {name}
              <span class="soft">{detail}</span>
            </th>
            <td>
              {count(users)}
              <span class="soft">{`${count(shown)} ${shown === 1 ? "place" : "places"}`}</span>
            </td>
            <Rate of={click_rate} />
            <Rate of={hit_rate} />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function inWords(rules: Record<string, unknown>): string {
  const parts = Object.entries(rules).map(([name, value]) => {
    if (name === "model") return `the model ${value}`;
    if (name === "radius_km") return `within ${value} km`;
    if (name === "open_only") return "only places known to be open";
    if (name === "where") return `filtered by ${Object.keys(value as object).join(" and ")}`;
    const list = value as unknown[];
    if (name === "boost") return `${list.length} ${list.length === 1 ? "boost" : "boosts"}`;
    return name === "exclude" ? `${count(list.length)} left out` : `only ${list.join(" or ")}`;
  });
  return parts.join(", ") || "the scenario as it is";
}

function Gain({ name, of }: { name: string; of: Estimate }) {
  return (
    of && (
      <p class="soft">
        {`${name}, b less a: ${points(of.value)} points, and probably between ${points(of.low)} and ${points(of.high)}.`}
      </p>
    )
  );
}

function Compared({ experiment: x }: { experiment: Experiment }) {
  const when = x.stopped ? `${day(x.started)} to ${day(x.stopped)}` : `since ${day(x.started)}`;
  return (
    <section class="panel">
      <div class="spread">
        <h2>Experiment: {x.name}</h2>
        <p class="soft">{`${x.stopped ? "Stopped" : "Running"}. Scenario ${x.scenario}, ${when}`}</p>
      </div>
      <p class={x.winner ? "verdict won" : "verdict"}>{withCode(x.verdict)}</p>
      <Table
        of="Variant"
        rows={[
          ["a", inWords(x.rules_a), x.a],
          ["b", inWords(x.rules_b), x.b],
        ]}
      />
      <Gain name="Clicked" of={x.click_gain} />
      <Gain name="Visited" of={x.hit_gain} />
    </section>
  );
}

export function Responses() {
  const [loaded, isBusy, failure] = [
    useSignal<Loaded | null>(null),
    useSignal(true),
    useSignal(""),
  ];
  async function load() {
    const server = connect(location.origin, key.value ?? "", { timeoutMs: TIMEOUT_MS });
    [isBusy.value, failure.value] = [true, ""];
    try {
      // One after the other, which leaves the key a turn for the page's other figures.
      const experiments = (await server.get("/experiments")).items;
      const rates = (await server.get("/click-rates")).items;
      loaded.value = { time: new Date().toISOString(), experiments, rates };
    } catch (error) {
      failure.value = (error as Error).message;
    }
    isBusy.value = false;
  }
  useEffect(() => void load(), []);
  const { time, experiments = [], rates = [] } = loaded.value ?? {};
  return (
    <>
      <section class="panel">
        <div class="spread">
          <h2>What people do with the lists</h2>
          <button class="button small" type="button" disabled={isBusy.value} onClick={load}>
            {isBusy.value ? "Loading…" : "Count again"}
          </button>
        </div>
        {failure.value && <p class="failed">{failure.value}</p>}
        {rates.length > 0 && (
          <Table
            of="List"
            rows={rates.map((x) => [
              ROWS[x.row] ?? x.row,
              `scenario ${x.scenario}, model ${x.model}`,
              x,
            ])}
          />
        )}
        {time && (
          <p class="soft">
            {withCode(
              rates.length > 0
                ? "Of the places shown to a user in the last 90 days, the share that they opened, booked, liked or saved, and the share that they visited within a week. Each user counts the same, and the ranges are 95% intervals."
                : "Nothing yet. Have your app send `shown` and `click` events with each list's `request_id`.",
            )}
            {` Counted at ${hour(time)}.`}
          </p>
        )}
      </section>
      {experiments.map((experiment) => (
        <Compared key={experiment.name} experiment={experiment} />
      ))}
    </>
  );
}
