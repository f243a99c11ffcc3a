/** An outing, whose stops can be kept, swapped and timed. */
import { useEffect, useState } from "preact/hooks";
import { guide, type PlannedStop } from "../../api/guide";
import { capitalise, joinWithDots, nameOf } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { here } from "../../lib/position";
import { clock, dayName, duration } from "../../lib/time";
import { Credit, PlaceCard } from "../../places/card";
import { ActionButton } from "../../ui/action-button";
import { RemovableChip, TimeChip } from "../../ui/chips";
import { FormDialog } from "../../ui/dialog";
import { Icon } from "../../ui/icon";
import { Await, Empty, Lines } from "../../ui/parts";
import { shareFile } from "../../ui/share";
import { TextBox } from "../../ui/text-box";
import { toast } from "../../ui/toast";
import * as drafts from "./drafts";
import { Frame, Unlocated, type ViewProps } from "./frame";

const MOST_STOPS = 12;
const BY: Record<string, string> = { walk: "on foot", bike: "by bike", vehicle: "by road or rail" };

export function Plan({ me }: ViewProps) {
  const [draft, setting] = [drafts.current(), drafts.settingNow()];
  const asking = useLoad(async () => {
    if (draft.stops || !me) return;
    const found = await drafts.answer(draft, me.zone);
    if (drafts.current() === draft) drafts.amend(found);
  }, [draft, Boolean(me)]);
  useEffect(() => {
    if (draft.stops && draft.setting !== setting) drafts.planAgain();
  }, [setting]);
  const { stops, town } = draft;
  const places = stops?.map((stop) => stop.place) ?? [];
  return (
    <Frame
      me={me}
      view="Plan"
      about={town ? `In ${town}` : me?.position ? "Near your last stop" : ""}
      from={draft.anchor?.from}
      entries={places}
      isLoading={!stops}
    >
      {(selected) => (
        <>
          <Choices zone={draft.zone ?? me?.zone} />
          {me && !me.position && !here.value && !town && <Unlocated />}
          <Await loaded={{ data: stops, error: asking.error, busy: !stops && !asking.error }}>
            {(stops) =>
              draft.why ? (
                <Empty icon="discover" title="No plan" text={draft.why} />
              ) : (
                <>
                  <ol class="stack" aria-label="Stops">
                    {stops.map((stop, index) => (
                      <PlaceCard
                        key={stop.place.place_id}
                        place={stop.place}
                        number={index + 1}
                        isSelected={stop.place.place_id === selected}
                        at={stop.time}
                        above={<StopControls stop={stop} index={index} />}
                      />
                    ))}
                  </ol>
                  <Keeping stops={stops} />
                  <Credit entries={places} />
                </>
              )
            }
          </Await>
        </>
      )}
    </Frame>
  );
}

function Choices({ zone }: { zone: string | null | undefined }) {
  const { wanted, start, town } = drafts.current();
  const [isChoosingTown, setChoosingTown] = useState(false);
  const button = (text: string, onClick: () => void, isOff = false) => (
    <button type="button" class="button small" disabled={isOff} onClick={onClick}>
      {text}
    </button>
  );
  function add(words: string) {
    if (wanted.length >= MOST_STOPS) toast(`A plan can have ${MOST_STOPS} stops.`);
    else if (words) drafts.revise({ wanted: [...wanted, { words }] });
  }
  return (
    <>
      <fieldset class="chips wrapped" aria-label="The outing">
        <TimeChip
          at={start}
          zone={zone}
          question="When do you start?"
          verb="Plan"
          onChange={(at) => drafts.planAgain({ start: at })}
        />
        {town ? (
          <RemovableChip text={town} onRemove={() => drafts.planAgain({ town: undefined })} />
        ) : (
          <button type="button" class="chip" onClick={() => setChoosingTown(true)}>
            <Icon name="pin" />
            Another town
          </button>
        )}
        {wanted.map(({ words }, index) => (
          <RemovableChip
            key={`${index} ${words}`}
            text={`${index + 1}. ${capitalise(words)}`}
            onRemove={() => drafts.revise({ wanted: wanted.filter((_, at) => at !== index) })}
          />
        ))}
      </fieldset>
      <TextBox
        label="A stop"
        hint="Add “museum” or “sushi at 19:30”"
        verb="Add the stop"
        icon="plus"
        onSend={add}
      />
      <div class="buttons even">
        {button("Plan my day", () => drafts.planAgain({ wanted: [], exclude: [] }))}
        {button("Plan again", () => drafts.planAgain({ exclude: notKept() }))}
        {button("Undo", drafts.undo, !drafts.canUndo())}
      </div>
      {isChoosingTown && (
        <FormDialog
          title="Where will you be?"
          verb="Plan"
          submit={async (field) => drafts.planAgain({ town: field("town").trim() })}
          onClose={() => setChoosingTown(false)}
        >
          <label class="field">
            A town, or one of your areas
            <input name="town" required maxLength={100} pattern=".*\S.*" />
          </label>
        </FormDialog>
      )}
    </>
  );
}

/** After a plan that failed, nothing is ruled out. */
function notKept(): string[] {
  const { wanted, why } = drafts.current();
  return why ? [] : wanted.flatMap(({ place, isKept }) => (place && !isKept ? place : []));
}

function StopControls({ stop, index }: { stop: PlannedStop; index: number }) {
  const { wanted, exclude } = drafts.current();
  const { place, time, stay_minutes, travel_minutes, travel_mode } = stop;
  const [isTiming, setTiming] = useState(false);
  const [name, isKept] = [nameOf(place), Boolean(wanted[index]?.isKept)];
  const changed = (change: Partial<drafts.Wanted>) =>
    wanted.map((one, at) => (at === index ? { ...one, ...change } : one));
  const swap = () =>
    drafts.revise({
      wanted: changed({ place: undefined, isKept: false }),
      exclude: [...exclude, place.place_id],
    });
  return (
    <>
      <Lines
        title={`${dayName(time)}, ${clock(time)}`}
        about={joinWithDots(
          index > 0 && `${duration(travel_minutes)} ${BY[travel_mode ?? ""] ?? "on the way"}`,
          `stay ${duration(stay_minutes)}`,
        )}
      />
      <div class="buttons even">
        <button
          type="button"
          class={`button small ${isKept ? "primary" : ""}`}
          aria-label={`Keep ${name}`}
          aria-pressed={isKept}
          onClick={() => drafts.amend({ wanted: changed({ isKept: !isKept }) })}
        >
          Keep
        </button>
        <button type="button" class="button small" aria-label={`Swap ${name}`} onClick={swap}>
          Swap
        </button>
        <button
          type="button"
          class="button small"
          aria-label={`Time for ${name}`}
          onClick={() => setTiming(true)}
        >
          Time
        </button>
      </div>
      {isTiming && (
        <FormDialog
          title={`When at ${name}?`}
          verb="Set"
          submit={async (field) =>
            drafts.revise({ wanted: changed({ time: field("time") || undefined }) })
          }
          onClose={() => setTiming(false)}
        >
          <label class="field">
            {`Arrival, ${dayName(time)}`}
            <input type="time" name="time" defaultValue={clock(time)} />
          </label>
        </FormDialog>
      )}
    </>
  );
}

function Keeping({ stops }: { stops: PlannedStop[] }) {
  const [isSaving, setSaving] = useState(false);
  const toKeep = stops.map(({ place: { place_id }, time, stay_minutes, travel_minutes }) => ({
    place_id,
    time,
    stay_minutes,
    travel_minutes,
  }));
  const share = async () => shareFile("plan.ics", "text/calendar", await guide.calendarOf(toKeep));
  async function save(field: (name: string) => string) {
    await guide.savePlan(toKeep, field("name").trim());
    toast("The plan is under Saved.");
  }
  return (
    <div class="buttons even">
      <button type="button" class="button primary" onClick={() => setSaving(true)}>
        Save plan
      </button>
      <ActionButton class="button" act={share}>
        Share as a calendar file
      </ActionButton>
      {isSaving && (
        <FormDialog
          title="Save this plan"
          verb="Save"
          submit={save}
          onClose={() => setSaving(false)}
        >
          <label class="field">
            Name, if you like
            <input name="name" maxLength={100} />
          </label>
        </FormDialog>
      )}
    </div>
  );
}
