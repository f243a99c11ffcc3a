/** The user's edits and imports, newest first, each of which can be undone. */
import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Edit, Import } from "../../api/types";
import { areaName, importOutcome, joinWithDots } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { clock, clockIn, shortDate, spanText } from "../../lib/time";
import { ActionButton } from "../../ui/action-button";
import { FormDialog } from "../../ui/dialog";
import { Await, Lines, Section } from "../../ui/parts";
import { toast } from "../../ui/toast";

export function Changes({ zone }: { zone: string | null }) {
  return (
    <>
      <Edits />
      <Imports zone={zone} />
    </>
  );
}

function titleOf({ kind, name }: Edit): string {
  const where = name ? areaName(name) : "an unnamed place";
  return {
    deleted_visit: `Deleted a visit to ${where}`,
    deleted_check_in: `Took back a check-in at ${where}`,
    corrected_visit: `Moved a visit to ${where}`,
    corrected_mode: `Changed a trip to ${name}`,
    deleted_history: "Deleted a span of time",
    named_area: `Named an area ${name}`,
    hidden_area: `Hid ${name ? where : "an area"}`,
  }[kind];
}

function Undo({ what, onClick }: { what: string; onClick: () => void }) {
  return (
    <button type="button" class="button small" aria-label={`Undo: ${what}`} onClick={onClick}>
      Undo
    </button>
  );
}

function Edits() {
  const edits = useLoad(api.edits);
  const [span, setSpan] = useState<Edit>();
  const undo = (edit: Edit, said = "Undone.") => api.undoEdit(edit.id).then(() => toast(said));
  return (
    <Section icon="edit" title="Edits">
      <Await loaded={edits}>
        {(found) =>
          found.length ? (
            <ul class="rows">
              {[...found].reverse().map((edit) => (
                <li key={edit.id} class="row">
                  <Lines title={titleOf(edit)} about={edit.time && spanText(edit.time, edit.end)} />
                  {edit.kind === "deleted_history" ? (
                    <Undo what={titleOf(edit)} onClick={() => setSpan(edit)} />
                  ) : (
                    <ActionButton
                      class="button small"
                      aria-label={`Undo: ${titleOf(edit)}`}
                      act={() => undo(edit)}
                    >
                      Undo
                    </ActionButton>
                  )}
                </li>
              ))}
            </ul>
          ) : (
            <p class="soft">What you correct, delete, name or hide will be listed here.</p>
          )
        }
      </Await>
      {span && (
        <FormDialog
          title="Reopen this span?"
          verb="Reopen"
          submit={() => undo(span, "That span can be filled again.")}
          onClose={() => setSpan(undefined)}
        >
          <p>
            What was deleted does not come back. Imports and trackers will be able to fill the span
            again.
          </p>
        </FormDialog>
      )}
    </Section>
  );
}

function Imports({ zone }: { zone: string | null }) {
  const imports = useLoad(api.imports);
  const [undoing, setUndoing] = useState<Import>();
  const about = ({ time, added, duplicate }: Import) => {
    const local = clockIn(zone, Date.parse(time));
    return joinWithDots(`${shortDate(local)}, ${clock(local)}`, importOutcome(added, duplicate));
  };
  return (
    <Section icon="upload" title="Imports">
      <Await loaded={imports}>
        {(found) =>
          found.length ? (
            <ul class="rows">
              {[...found].reverse().map((one) => (
                <li key={one.id} class="row">
                  <Lines title={one.name} about={about(one)} />
                  <Undo what={one.name} onClick={() => setUndoing(one)} />
                </li>
              ))}
            </ul>
          ) : (
            <p class="soft">Files that you import will be listed here.</p>
          )
        }
      </Await>
      {undoing && (
        <FormDialog
          title="Undo this import?"
          verb="Undo import"
          danger
          submit={() =>
            api
              .undoImport(undoing.id)
              .then((removed) =>
                toast(
                  Object.values(removed).some(Boolean)
                    ? "The import is undone."
                    : "Nothing was removed: all that it brought has other sources.",
                ),
              )
          }
          onClose={() => setUndoing(undefined)}
        >
          <p>
            Everything that {undoing.name} brought is removed, unless another import or a tracker
            brought it too. To get it back, import the file again.
          </p>
        </FormDialog>
      )}
    </Section>
  );
}
