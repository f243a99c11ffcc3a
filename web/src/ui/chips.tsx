/** Small choices that narrow a list. */
import { useState } from "preact/hooks";
import { clock, clockIn, dayName, dayOf } from "../lib/time";
import { FormDialog } from "./dialog";
import { Icon } from "./icon";

export function Chip(props: { text: string; on: boolean; onClick: () => void }) {
  return (
    <button
      type="button"
      class={`chip ${props.on ? "on" : ""}`}
      aria-pressed={props.on}
      onClick={props.onClick}
    >
      {props.text}
    </button>
  );
}

export function RemovableChip(props: { text: string; idle?: boolean; onRemove: () => void }) {
  return (
    <button
      type="button"
      class={`chip ${props.idle ? "" : "on"}`}
      aria-label={`Remove ${props.text}`}
      onClick={props.onRemove}
    >
      {props.text}
      <Icon name="close" />
    </button>
  );
}

interface TimeProps {
  /** By the clocks of `zone`. None is now. */
  at: string | undefined;
  zone: string | null | undefined;
  question: string;
  verb: string;
  onChange: (at: string | undefined) => void;
}

export function TimeChip({ at, zone, question, verb, onChange }: TimeProps) {
  const [isChoosing, setChoosing] = useState(false);
  if (at) {
    const text = `${dayName(at, dayOf(clockIn(zone)))}, ${clock(at)}`;
    return <RemovableChip text={text} onRemove={() => onChange(undefined)} />;
  }
  async function submit(field: (name: string) => string) {
    if (field("at") < clockIn(zone)) throw new Error("That time has passed. Choose a later one.");
    onChange(field("at"));
  }
  return (
    <>
      <button type="button" class="chip" title="Choose a time" onClick={() => setChoosing(true)}>
        <Icon name="history" />
        Now
      </button>
      {isChoosing && (
        <FormDialog title={question} verb={verb} submit={submit} onClose={() => setChoosing(false)}>
          <label class="field">
            Local time
            <input
              type="datetime-local"
              name="at"
              required
              max="2099-12-31T00:00"
              defaultValue={`${clockIn(zone, Date.now() + 3_600_000).slice(0, 14)}00`}
            />
          </label>
        </FormDialog>
      )}
    </>
  );
}
