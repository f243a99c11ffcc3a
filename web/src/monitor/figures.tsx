/** The live hit rate, and the counts over time. */
import { useSignal } from "@preact/signals";
import { ago, count, percent } from "./format";
import { Bars, type Counted, Rates } from "./plot";
import type { Report } from "./report";

const UNSCORED: Record<string, string> = {
  first: "a user's first",
  learnt: "no later than what the model has learnt",
  future: "dated in the future",
};
const PLOTS: Record<string, Counted[]> = {
  "Visits received": [{ name: "New check-ins", tone: "main", of: (x) => x.visits }],
  "Batches of events": [
    { name: "New events", tone: "main", of: (x) => x.events },
    { name: "Skipped", tone: "bad", of: (x) => x.skipped_events },
  ],
  "GPS received": [{ name: "New fixes", tone: "main", of: (x) => x.fixes }],
  Answers: [
    { name: "With places", tone: "main", of: (x) => x.answers - x.empty_answers },
    { name: "Empty", tone: "bad", of: (x) => x.empty_answers },
  ],
  "Fallbacks to counting": [
    { name: "User new to the model", tone: "other", of: (x) => x.new_user_fallbacks },
    { name: "Model failed", tone: "bad", of: (x) => x.failure_fallbacks },
  ],
  "Tracker reports": [{ name: "Unreadable", tone: "bad", of: (x) => x.unreadable_reports }],
  Pushes: [
    { name: "Sent", tone: "main", of: (x) => x.sent_pushes },
    { name: "Put off", tone: "other", of: (x) => x.deferred_pushes },
    { name: "Not delivered", tone: "bad", of: (x) => x.refused_pushes + x.gone_pushes },
  ],
  "Failed requests": [{ name: "5xx replies", tone: "bad", of: (x) => x.server_errors }],
  "Background faults": [{ name: "Failed rounds", tone: "bad", of: (x) => x.background_faults }],
};

const among = (first: number) => (first === 1 ? "First place" : `In the first ${first}`);

export function HitRate({ report }: { report: Report }) {
  const within = useSignal(10);
  const { model, total } = report;
  const earlier = total.hit_rates.find((rate) => rate.within === within.value)?.in_use_earlier;
  const replaced = total.replaced_hit_rates.find((rate) => rate.within === within.value)?.in_use;
  const unscored = Object.entries(total.unscored).filter(([, n]) => n > 0);
  return (
    <section class="panel">
      <div class="spread">
        <h2>Live hit rate: where next?</h2>
        <p class="soft">
          Model in use: <strong>{model.name}</strong>
          {model.trained ? `, trained ${ago(model.trained, report.time)}` : ", with no training"}
        </p>
      </div>
      <div class="rates">
        {total.hit_rates.map(({ within: first, in_use, counting }) => (
          <button
            key={first}
            type="button"
            aria-pressed={first === within.value}
            onClick={() => {
              within.value = first;
            }}
          >
            <span>{among(first)}</span>
            <strong>{percent(in_use.value)}</strong>
            <span class="soft">{`${percent(in_use.low)} to ${percent(in_use.high)}`}</span>
            <span class="soft">{`Counting ${percent(counting.value)}`}</span>
          </button>
        ))}
      </div>
      <ul class="legend">
        <li class="main">Model in use, with its 95% interval</li>
        {total.replaced_scored > 0 && <li class="past">Earlier models</li>}
        <li class="other">Counting</li>
      </ul>
      <Rates report={report} within={within.value} />
      <p class="soft">
        How often a new visit's place was in the list that its user would have been given just
        before. Visits scored: <strong>{count(total.scored)}</strong>.
        {unscored.length > 0 &&
          ` Left out: ${unscored.map(([why, n]) => `${count(n)} as ${UNSCORED[why]}`).join(", ")}.`}
        {total.scored === 0 && " Check-ins and trackers' visits are scored, and imports are not."}
        {replaced &&
          ` Earlier models scored ${percent(replaced.value)} of ${count(total.replaced_scored)} other visits, which do not count for this one.`}
      </p>
      {earlier && (
        <p class="soft">
          Asked straight after the previous visit, as <code>nextstop evaluate</code> asks, it is{" "}
          <strong>{percent(earlier.value)}</strong>
          {` (${percent(earlier.low)} to ${percent(earlier.high)}).`}
        </p>
      )}
      <p class="soft">
        <strong>Counting</strong> is the baseline that a model should beat. It needs no training,
        and lists the places that the user visits most, and then popular places nearby.
      </p>
    </section>
  );
}

export function GuideHitRate({ report: { total } }: { report: Report }) {
  return (
    <section class="panel">
      <h2>Live hit rate: new places</h2>
      <div class="rates">
        {total.guide_hit_rates.map(({ within, in_use, most_visitors }) => (
          <div key={within}>
            <span>{among(within)}</span>
            <strong>{percent(in_use.value)}</strong>
            <span class="soft">{`${percent(in_use.low)} to ${percent(in_use.high)}`}</span>
            <span class="soft">{`Most visitors ${percent(most_visitors.value)}`}</span>
          </div>
        ))}
      </div>
      <p class="soft">
        When a user first goes to a café, a museum or another destination, how often{" "}
        <code>discover</code> would have listed it just before. It is compared with the places
        around them that have the most visitors. Expect low rates: there are many places to choose
        from. First visits scored: <strong>{count(total.guide_scored)}</strong>.
      </p>
    </section>
  );
}

export function Counts({ report }: { report: Report }) {
  return (
    <div class="columns narrow">
      {Object.entries(PLOTS).map(([title, series]) => (
        <section key={title} class="panel">
          <h2>{title}</h2>
          <ul class="legend">
            {series.map(({ name, tone, of }) => (
              <li key={name} class={tone}>
                {name} <strong>{count(of(report.total))}</strong>
              </li>
            ))}
          </ul>
          <Bars report={report} series={series} />
        </section>
      ))}
    </div>
  );
}
