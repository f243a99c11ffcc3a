/** The operator's page, at /monitor. */
import { render } from "preact";
import { useEffect } from "preact/hooks";
import { Counts, GuideHitRate, HitRate } from "./figures";
import { moment } from "./format";
import { Problems, Records } from "./records";
import { keepRefreshing, key, refresh, type Span, setKey, shown, span, trouble } from "./report";
import { Responses } from "./responses";

const REFRESH_MS = 10_000;
const SPANS: [Span, string][] = [
  ["day", "Day"],
  ["week", "Week"],
  ["month", "30 days"],
  ["quarter", "90 days"],
];

function KeyForm() {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    setKey(String(new FormData(event.target as HTMLFormElement).get("key")).trim() || null);
  };
  return (
    <form class="panel key" onSubmit={submit}>
      <h1>nextstop monitor</h1>
      <p class="soft">
        Make a key with <code>nextstop tokens add --monitor</code>. It is kept until this tab is
        closed.
      </p>
      <label class="field">
        Monitor key
        <input name="key" type="password" required />
      </label>
      {trouble.value && (
        <p class="failed" role="alert">
          {trouble.value}
        </p>
      )}
      <button class="button primary" type="submit">
        Open
      </button>
    </form>
  );
}

function Dashboard() {
  useEffect(() => {
    const refreshIfSeen = () => document.hidden || refresh();
    const closing = new AbortController();
    document.addEventListener("visibilitychange", refreshIfSeen);
    keepRefreshing(REFRESH_MS, closing.signal);
    return () => {
      closing.abort();
      document.removeEventListener("visibilitychange", refreshIfSeen);
    };
  }, []);
  const report = shown.value?.report;
  return (
    <>
      <header class="spread">
        <div>
          <h1>nextstop monitor</h1>
          <p class="soft">{report ? `As of ${moment(report.time)}` : "Loading…"}</p>
        </div>
        <button class="button small" type="button" onClick={() => setKey(null)}>
          Forget key
        </button>
      </header>
      {trouble.value && (
        <p class="panel unwell" role="alert">
          {trouble.value} {report && "These figures are no longer current."}
        </p>
      )}
      {report && (
        <>
          {(!trouble.value || report.problems.length > 0) && <Problems report={report} />}
          <fieldset class="segments" aria-label="Span of the plots">
            {SPANS.map(([value, name]) => (
              <button
                key={value}
                type="button"
                aria-pressed={value === shown.value?.span}
                onClick={() => {
                  span.value = value;
                  refresh();
                }}
              >
                {name}
              </button>
            ))}
          </fieldset>
          <HitRate report={report} />
          <GuideHitRate report={report} />
          <Responses />
          <Counts report={report} />
          <Records report={report} />
        </>
      )}
    </>
  );
}

const Page = () => <main>{key.value === null ? <KeyForm /> : <Dashboard />}</main>;

render(<Page />, document.body);
