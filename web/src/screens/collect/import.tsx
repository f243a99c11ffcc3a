import { useEffect, useState } from "preact/hooks";
import { forPhones } from "../../api/messages";
import type { ImportChoices } from "../../api/types";
import { capitalise, importOutcome, joinWithDots } from "../../lib/format";
import { revision } from "../../lib/state";
import { ActionButton } from "../../ui/action-button";
import { Icon } from "../../ui/icon";
import { Problem, Section } from "../../ui/parts";
import {
  cancel,
  dismiss,
  importFiles,
  isOver,
  type Upload,
  uploads,
  watchImports,
} from "./imports";

function FileInput({ choices }: { choices?: ImportChoices }) {
  return (
    <input
      type="file"
      multiple
      onChange={({ currentTarget: input }) => {
        importFiles([...(input.files ?? [])], choices);
        input.value = ""; // so that the same file can be chosen again
      }}
    />
  );
}

const OFFERS = {
  history: {
    title: "Import your past",
    files: "Google Timeline, GPX, GeoJSON, CSV or a zip of them",
  },
  saved: {
    title: "Bring your saved places",
    files: "Your zip from Google Takeout, with “Saved” and “Maps (your places)” ticked",
  },
};

export function Import({ of = "history" }: { of?: keyof typeof OFFERS }) {
  const [isDragging, setDragging] = useState(false);
  const started = uploads.value;
  useEffect(() => void watchImports(), [revision.value]);
  return (
    <Section icon="upload" title={OFFERS[of].title}>
      <label
        class={`drop ${isDragging ? "over" : ""}`}
        onDragOver={(event) => {
          event.preventDefault();
          setDragging(true);
        }}
        onDragLeave={() => setDragging(false)}
        onDrop={(event) => {
          event.preventDefault();
          setDragging(false);
          importFiles([...(event.dataTransfer?.files ?? [])]);
        }}
      >
        <strong>Choose a file, or drop it here</strong>
        <span class="soft">{OFFERS[of].files}</span>
        <FileInput />
      </label>
      {started.map((upload) => (
        <Progress key={upload.id ?? upload.file} upload={upload} />
      ))}
      {of === "history" && (
        <ExportHelp isNeeded={started[0]?.state === "failed" && !started[0].needs} />
      )}
    </Section>
  );
}

function ExportHelp({ isNeeded }: { isNeeded: boolean }) {
  return (
    <details class="help" open={isNeeded}>
      <summary>How to get your history from your phone</summary>
      <h3>Google Timeline on Android</h3>
      <p>
        In the phone's Settings, open Location, Location services, Timeline, and tap “Export
        Timeline data”. Save the file, and choose it here.
      </p>
      <h3>Google Timeline on an iPhone</h3>
      <p>
        In Google Maps, tap your picture, Settings, Location &amp; Privacy (or Personal content),
        and “Export Timeline data”. Save it to Files, and choose it here.
      </p>
      <h3>Other apps</h3>
      <p>Look for Export or Share in the app, and pick GPX if it offers that.</p>
    </details>
  );
}

function Progress({ upload }: { upload: Upload }) {
  const { name, state, step, progress, added = 0, duplicate, skipped, needs, notes } = upload;
  const outcome = joinWithDots(
    importOutcome(added, duplicate),
    skipped ? `${skipped.toLocaleString()} skipped` : null,
  );
  // The server's sentence starts with the file's name, which is shown already.
  const error = forPhones(
    capitalise(upload.error?.replace(/^[^\s:]+: /, "") ?? "It could not be imported."),
  );
  return (
    <div class="upload lines">
      <div class="row">
        <strong class="grow">{name}</strong>
        {isOver(upload) ? (
          <button
            type="button"
            class="round quiet"
            aria-label={`Dismiss ${name}`}
            onClick={() => dismiss(upload)}
          >
            <Icon name="close" />
          </button>
        ) : (
          <ActionButton class="button small" act={() => cancel(upload)}>
            Cancel
          </ActionButton>
        )}
      </div>
      <div role="status">
        {state === "done" && (
          <p>
            {outcome}. <a href="#/history">See your history</a>
          </p>
        )}
      </div>
      {state === "failed" && !needs && <Failure error={error} />}
      {!isOver(upload) && (
        <div class="soft">
          {capitalise(step || "waiting")}
          <progress key={progress == null} aria-label={name} value={progress ?? undefined} />
        </div>
      )}
      {needs === "date_order" && <DateOrder upload={upload} />}
      {needs === "timezone" && <Zone upload={upload} why={upload.error ? error : ""} />}
      {notes?.map((note) => (
        <p key={note} class="soft">
          {forPhones(note)}
        </p>
      ))}
    </div>
  );
}

/** The first sentence says what is wrong. The rest helps only someone who can edit the file. */
function Failure({ error }: { error: string }) {
  const [, what = error, more] = /^(.*?\.) ([A-Z].*)$/s.exec(error) ?? [];
  return (
    <>
      <Problem text={what} />
      {more && <p class="soft">{more}</p>}
    </>
  );
}

interface RetryProps {
  upload: Upload;
  choice: ImportChoices;
  text: string;
}

/** A page that was reloaded no longer has the file, so then the button asks for it again. */
function Retry({ upload, choice, text }: RetryProps) {
  const { file, choices } = upload;
  const send = (again: File) => {
    dismiss(upload);
    importFiles([again], { ...choices, ...choice });
  };
  return file ? (
    <button type="button" class="button tinted" onClick={() => send(file)}>
      {text}
    </button>
  ) : (
    <label class="button tinted picks-file">
      {text}
      <FileInput choices={choice} />
    </label>
  );
}

const fileAgain = ({ file }: Upload) => (file ? "" : " You will be asked for the file again.");

function DateOrder({ upload }: { upload: Upload }) {
  return (
    <div class="stack">
      <p class="note" role="alert">
        {`Its dates can be read in two ways. Which day would 03/04 be?${fileAgain(upload)}`}
      </p>
      <div class="buttons even">
        <Retry upload={upload} choice={{ date_order: "dmy" }} text="3 April" />
        <Retry upload={upload} choice={{ date_order: "mdy" }} text="March 4" />
      </div>
    </div>
  );
}

function Zone({ upload, why }: { upload: Upload; why: string }) {
  const [timezone, setZone] = useState(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const zones = new Set([timezone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  return (
    <div class="stack">
      <p class="note" role="alert">
        {`${why} Which time zone are its times in?${fileAgain(upload)}`}
      </p>
      <label class="field">
        Time zone
        <select value={timezone} onChange={(event) => setZone(event.currentTarget.value)}>
          {[...zones].sort().map((zone) => (
            <option key={zone} value={zone}>
              {zone.replaceAll("_", " ")}
            </option>
          ))}
        </select>
      </label>
      <Retry upload={upload} choice={{ timezone }} text="Import in this zone" />
    </div>
  );
}
