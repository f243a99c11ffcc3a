/** What needs a person, what is held, and the latest work. */
import type { ComponentChildren } from "preact";
import { ago, count, moment, percent } from "./format";
import type { Report } from "./report";

type Row = [what: string, value: string, detail?: string, isBad?: boolean];

const TRAINING = { replaced: "Put in use", not_better: "Not kept", failed: "Failed" };
const IMPORT = {
  waiting: "Waiting",
  running: "Running",
  done: "Done",
  undone: "Undone",
  cut_off: "Upload cut off",
  cancelled: "Cancelled",
  refused: "Could not be read",
  interrupted: "Interrupted",
  no_room: "Disk full",
};
const TASKS: Record<string, string> = {
  erasure: "Finishing erasures",
  events: "Deleting old events",
  expiry: "Deleting old fixes",
  jobs: "Watching imports",
  metrics: "Storing these figures",
  mining: "Mining fixes",
  preparing: "Preparing answers",
  push: "Sending pushes",
  retraining: "Checking whether to retrain",
  scoring: "Scoring new visits",
  snapshot: "Checking the snapshot",
};

export const withCode = (text: string) =>
  text.split("`").map((part, i) => (i % 2 ? <code key={part}>{part}</code> : part));

export function Problems({ report: { problems } }: { report: Report }) {
  if (problems.length === 0) return <p class="panel well">Nothing needs attention.</p>;
  return (
    <section class="panel unwell">
      <h2>Needs attention</h2>
      <ul class="stack">
        {problems.map(({ message, advice }) => (
          <li key={message}>
            <strong>{message}</strong> {withCode(advice)}
          </li>
        ))}
      </ul>
    </section>
  );
}

function List(props: { title: string; rows: Row[]; none?: string; children?: ComponentChildren }) {
  return (
    <section class="panel">
      <h2>{props.title}</h2>
      {props.rows.length === 0 && <p class="soft">{props.none}</p>}
      <ul class="rows">
        {props.rows.map(([what, value, detail, isBad], i) => (
          <li key={`${i} ${what}`}>
            <span>{what}</span>
            <strong class={isBad ? "failed" : ""}>{value}</strong>
            {detail && <span class="soft">{detail}</span>}
          </li>
        ))}
      </ul>
      {props.children}
    </section>
  );
}

function trainingRow(run: Report["training_runs"][number]): Row {
  const scores = Object.entries(run.validation_mrr ?? {}).map(([x, y]) => `${x} ${y.toFixed(3)}`);
  const detail = [
    run.visits != null && `${count(run.visits)} visits in ${run.seconds} s.`,
    run.model && run.model !== run.asked_for && `Chosen over ${run.asked_for}.`,
    scores.length > 0 && `MRR: ${scores.join(", ")}.`,
  ];
  return [
    `${moment(run.ended)}, ${run.model ?? run.asked_for}`,
    TRAINING[run.outcome],
    detail.filter(Boolean).join(" "),
    run.outcome === "failed",
  ];
}

function importRow({
  time,
  by,
  state,
  progress,
  added,
  duplicate,
}: Report["imports"][number]): Row {
  return [
    `${moment(time)}, ${by === "user" ? "one user's data" : "shared data"}`,
    IMPORT[state] + (progress === null ? "" : `, ${percent(progress, 0)}`),
    state === "done" ? `${count(added)} added, ${count(duplicate)} already there.` : "",
    ["refused", "interrupted", "no_room"].includes(state),
  ];
}

export function Records({ report }: { report: Report }) {
  const { held, backlog } = report;
  const share = (n: number) => count(n) + (held.public ? ` (${percent(n / held.public, 0)})` : "");
  const tasks = report.tasks.map(
    ({ task, ended, error, is_overdue }): Row => [
      TASKS[task] ?? task,
      (error ? "Failed " : "") + ago(ended, report.time),
      is_overdue ? "It has stopped reporting." : (error ?? ""),
      is_overdue || error !== null,
    ],
  );
  return (
    <div class="columns">
      <List
        title="Data held"
        rows={[
          ["Users", count(held.users)],
          ["Visits", count(held.visits)],
          ["GPS fixes", count(held.fixes)],
          ["Private places", count(held.places - held.public)],
          ["Users waiting to be mined", count(backlog.users_to_mine)],
          ["Unfinished erasures", count(backlog.erasures)],
        ]}
      />
      <List
        title="Catalogue"
        rows={[
          ["Public places", count(held.public)],
          ["With a name", share(held.named)],
          ["With a category", share(held.with_category)],
          ["With opening hours", share(held.with_hours)],
          ["Closed or withdrawn", share(held.closed)],
        ]}
      />
      <List title="Training runs" rows={report.training_runs.map(trainingRow)} none="None yet." />
      <List title="Imports" rows={report.imports.map(importRow)} none="None yet." />
      <List title="Background jobs, last run" rows={tasks} none="None has run in the last day." />
    </div>
  );
}
