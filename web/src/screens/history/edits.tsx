/** Correcting and deleting the past. */
import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Place, Position, Scope, SpanContents, Visit } from "../../api/types";
import { count, nameOf } from "../../lib/format";
import { useAction, useLoad } from "../../lib/hooks";
import {
  addDays,
  clock,
  dayName,
  dayOf,
  duration,
  isUsableDay,
  minutesBetween,
  offsetOf,
  spanText,
} from "../../lib/time";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Await, Lines, Problem } from "../../ui/parts";
import { PlacePicker } from "../../ui/place-picker";
import { toast } from "../../ui/toast";
import { Sources } from "./sources";

interface Props {
  visit: Visit;
  title: string;
  /** Where the fixes put it, which a wrong place may be some way from. */
  stay?: Position;
  onClose: () => void;
}

export function EditVisit({ visit, title, stay, onClose }: Props) {
  const [step, setStep] = useState<"correct" | "delete">();
  const [chosen, setChosen] = useState<Place>();
  async function move(place: Place, scope: Scope) {
    const { visits_changed: changed } = await api.correctVisit(visit.id, place.id, scope);
    const name = nameOf(place);
    toast(changed ? `Moved ${count(changed, "visit")} to ${name}.` : `The visit is at ${name}.`);
    onClose();
  }
  if (chosen) return <HowMany place={chosen} move={move} onClose={onClose} />;
  if (step === "correct") {
    const { lat, lon } = stay ?? visit;
    return (
      <PlacePicker
        title="Where were you?"
        spot={[lat, lon]}
        pick={async (place) => (stay ? setChosen(place) : move(place, "visit"))}
        onClose={() => setStep(undefined)}
      />
    );
  }
  if (step === "delete") {
    const submit = () => api.deleteVisit(visit.id).then(() => toast("The visit is deleted."));
    return (
      <FormDialog title="Delete this visit?" verb="Delete" danger submit={submit} onClose={onClose}>
        <p>
          It will no longer count towards suggestions or routines, and no import brings it back. You
          can undo this under Changes, so its fixes and check-ins are kept: to remove those too,
          delete the span of time.
        </p>
      </FormDialog>
    );
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <p class="soft">{`${dayName(visit.time)} at ${clock(visit.time)}`}</p>
      <Sources visit={visit} />
      <button type="button" class="button" onClick={() => setStep("correct")}>
        Correct the place
      </button>
      <button type="button" class="button danger-tinted" onClick={() => setStep("delete")}>
        Delete the visit
      </button>
    </Dialog>
  );
}

function HowMany(props: {
  place: Place;
  move: (place: Place, scope: Scope) => Promise<void>;
  onClose: () => void;
}) {
  const { place, move, onClose } = props;
  const { run, busy, error } = useAction();
  const choice = (text: string, scope: Scope) => (
    <button
      type="button"
      class="button"
      aria-disabled={busy}
      onClick={() => run(() => move(place, scope))}
    >
      {text}
    </button>
  );
  return (
    <Dialog title="Just this one, or all here?" onClose={onClose}>
      <p>{`If ${nameOf(place)} is nearby, your later stays at this spot move to it too. So do earlier ones with no place, except at Home and Work.`}</p>
      <Problem text={error} />
      {choice("Just this one", "visit")}
      {choice("All here", "spot")}
    </Dialog>
  );
}

export function DeleteSpan({ day, onClose }: { day: string; onClose: () => void }) {
  const [span, setSpan] = useState({ from: `${day}T00:00`, until: `${addDays(day, 1)}T00:00` });
  const isWhole = isUsableDay(dayOf(span.from)) && isUsableDay(dayOf(span.until));
  const isOrdered = span.from < span.until;
  // The server reads each end by the clocks of where the user then was, as the timeline shows it.
  const preview = useLoad(
    async () => (isWhole && isOrdered ? api.previewSpan(span.from, span.until) : undefined),
    span,
  );
  const shown = preview.stale ? undefined : preview.data;
  async function submit() {
    if (shown) await api.deleteSpan(shown.since, shown.until);
    toast("That span is deleted.");
  }
  const field = (label: string, end: keyof typeof span) => (
    <label class="field">
      {label}
      <input
        type="datetime-local"
        required
        max="2099-12-31T00:00"
        defaultValue={span[end]}
        onInput={(event) => setSpan({ ...span, [end]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <FormDialog
      title="Delete a span of time"
      verb="Delete"
      danger
      held={!shown}
      submit={submit}
      onClose={onClose}
    >
      {field("From", "from")}
      {field("Until", "until")}
      {!isWhole ? null : isOrdered ? (
        <Await loaded={preview}>{(found) => <WhatGoes span={found} />}</Await>
      ) : (
        <Problem text="The end must be after the start." />
      )}
      <p class="soft">
        This is for good, and takes your edits in the span too. Imports and trackers cannot fill it
        again.
      </p>
    </FormDialog>
  );
}

function WhatGoes({ span }: { span: SpanContents }) {
  const { since, until, fixes, visits, visit_count } = span;
  const isCut = ({ time, end }: Visit) =>
    minutesBetween(since, time) < 0 || minutesBetween(end ?? time, until) < 0;
  const length = duration(minutesBetween(since, until));
  const clocks = offsetOf(since) === offsetOf(until) ? "" : " Your clocks changed in between.";
  return (
    <section class="stack" aria-label="What will go">
      <p class="note" role="status">
        {visit_count || fixes
          ? `This span of ${length} holds ${count(visit_count, "visit")} and ${count(fixes, "fix", "fixes")}.`
          : `Nothing is stored in this span of ${length}.`}
        {clocks}
      </p>
      {visits.length > 0 && (
        <ul class="rows">
          {visits.map((visit) => (
            <li key={visit.id} class="row">
              <Lines title={nameOf(visit)} about={spanText(visit.time, visit.end)} />
              <span class="tag">{isCut(visit) ? "Cut" : "Goes"}</span>
            </li>
          ))}
          {visit_count > visits.length && (
            <li class="soft">{`And ${(visit_count - visits.length).toLocaleString()} more`}</li>
          )}
        </ul>
      )}
    </section>
  );
}
