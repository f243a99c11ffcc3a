/** Plots over time in plain SVG. Positions are percentages, so text keeps its size at any width. */
import type { ComponentChildren } from "preact";
import { count, day, hour, moment, percent } from "./format";
import type { Figures, Report } from "./report";

export type Tone = "main" | "other" | "bad";
export type Counted = { name: string; tone: Tone; of: (figures: Figures) => number };

const SHORT = new Intl.NumberFormat(undefined, { notation: "compact" });
const across = (share: number) => `${(100 * share).toFixed(2)}%`;
const up = (share: number) => across(1 - share);

/** The next of 2, 4, 6, 10, 20 and so on, whose half is a whole number too. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return unit * ([2, 4, 6, 10].find((x) => x * unit >= value) ?? 10);
}

function Frame(props: {
  report: Report;
  about: string;
  ticks: string[];
  blank: string | false;
  children: ComponentChildren;
}) {
  const { steps, step_hours } = props.report;
  const label = step_hours === 1 ? hour : day;
  const starts = [0, Math.round(steps.length / 2)];
  return (
    <svg class={props.blank ? "plot blank" : "plot"} role="img" aria-label={props.about}>
      {(props.blank ? [""] : props.ticks).map((text, i) => (
        <g key={text}>
          <line class="grid" x1="0" x2="100%" y1={up(i / 2)} y2={up(i / 2)} />
          <text x="-6" y={up(i / 2)} dy="0.35em" text-anchor="end">
            {text}
          </text>
        </g>
      ))}
      {starts.map((i) => (
        <text
          key={i}
          x={across(i / steps.length)}
          y="100%"
          dy="1.4em"
          text-anchor={i ? "middle" : "start"}
        >
          {label(steps[i]?.start ?? "")}
        </text>
      ))}
      <text x="100%" y="100%" dy="1.4em" text-anchor="end">
        now
      </text>
      {props.blank ? (
        <text x="50%" y="50%" text-anchor="middle">
          {props.blank}
        </text>
      ) : (
        props.children
      )}
    </svg>
  );
}

/** The series are stacked, so they must not overlap. */
export function Bars({ report, series }: { report: Report; series: Counted[] }) {
  const { steps } = report;
  const sum = (step: Figures, parts = series) => parts.reduce((all, x) => all + x.of(step), 0);
  const most = Math.max(...steps.map((step) => sum(step)));
  const top = roundedUp(most);
  return (
    <Frame
      report={report}
      about={`${series.map((x) => x.name).join(", ")}: at most ${count(most)} in one step`}
      ticks={[0, top / 2, top].map((x) => SHORT.format(x))}
      blank={most === 0 && "None"}
    >
      {steps.flatMap((step, i) =>
        series.map(
          ({ name, tone, of }, level) =>
            of(step) > 0 && (
              <rect
                key={step.start + name}
                class={tone}
                x={across((i + 0.12) / steps.length)}
                width={across(0.76 / steps.length)}
                y={up(sum(step, series.slice(0, level + 1)) / top)}
                height={across(of(step) / top)}
              >
                <title>{`From ${moment(step.start)}. ${name}: ${count(of(step))}`}</title>
              </rect>
            ),
        ),
      )}
    </Frame>
  );
}

/** Each step's two rates, with the model's interval. Neighbouring steps are joined. */
export function Rates({ report, within }: { report: Report; within: number }) {
  const { steps } = report;
  const of = (list: "hit_rates" | "replaced_hit_rates") =>
    steps.map((step) => step[list].find((rate) => rate.within === within));
  const [now, past] = [of("hit_rates"), of("replaced_hit_rates")];
  const lines = [
    { tone: "other", shares: now.map((rate, i) => (rate ?? past[i])?.counting) },
    { tone: "past", shares: past.map((rate) => rate?.in_use) },
    { tone: "main", shares: now.map((rate) => rate?.in_use) },
  ];
  const highest = Math.max(
    ...[...now, ...past].map((x) => (x ? Math.max(x.in_use.high, x.counting.value) : 0)),
  );
  const top = Math.ceil(highest * 5) / 5;
  const x = (i: number) => across((i + 0.5) / steps.length);
  return (
    <Frame
      report={report}
      about={`The hit rate among the first ${within} over time, beside counting's`}
      ticks={[0, top / 2, top].map((share) => percent(share, 0))}
      blank={highest === 0 && "No visit has been scored"}
    >
      {lines.flatMap(({ tone, shares }) =>
        steps.map((step, i) => {
          const [here, before] = [shares[i], shares[i - 1]];
          if (!here) return null;
          const scored =
            tone === "past" ? step.replaced_scored : step.scored || step.replaced_scored;
          const y = up(here.value / top);
          const [low, high] = [up(here.low / top), up(here.high / top)];
          return (
            <g key={tone + step.start} class={tone}>
              <title>
                {`From ${moment(step.start)}: ${percent(here.value)} of ${count(scored)}`}
              </title>
              {tone === "main" && <line class="range" x1={x(i)} x2={x(i)} y1={low} y2={high} />}
              {before && <line x1={x(i - 1)} y1={up(before.value / top)} x2={x(i)} y2={y} />}
              <circle cx={x(i)} cy={y} r={steps.length > 40 ? 2 : 3.5} />
            </g>
          );
        }),
      )}
    </Frame>
  );
}
