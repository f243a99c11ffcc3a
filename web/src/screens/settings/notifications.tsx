import { useState } from "preact/hooks";
import { api } from "../../api";
import type { NotificationChanges, Notifications as Saved } from "../../api/types";
import { useAction, useLoad, useTick } from "../../lib/hooks";
import { subscribe } from "../../lib/push";
import { ActionButton } from "../../ui/action-button";
import { Await, Problem, Section, Switch } from "../../ui/parts";
import { Copyable } from "../../ui/share";
import { toast } from "../../ui/toast";
import { PushDevices } from "./push-devices";

export function Notifications() {
  const saved = useLoad(api.notifications, null, useTick(15_000));
  return (
    <Section icon="bell" title="Notifications">
      <Await loaded={saved}>{(found) => <Preferences saved={found} />}</Await>
    </Section>
  );
}

function Preferences({ saved }: { saved: Saved }) {
  const [switching, subscribing] = [useAction(undefined, { untilShown: true }), useAction()];

  function setEnabled(enabled: boolean) {
    if (switching.busy) return;
    if (enabled) subscribing.run(subscribe); // may fail alone: other channels still get them
    switching.run(() => api.changeNotifications({ enabled }));
  }

  return (
    <>
      <Switch
        label="Suggest places before I arrive"
        on={saved.enabled}
        busy={switching.busy}
        onChange={setEnabled}
      />
      <p class="soft">
        Get a place to try, with the reason, before you usually eat or go out, near a place that you
        saved, and in a strange town.
      </p>
      <Problem text={switching.error} />
      {saved.enabled && (
        <>
          <Choice saved={saved} name="time_to_leave" label="Tell me when it is time to leave" />
          <Choice saved={saved} name="every_arrival" label="Announce every arrival, even at Home" />
          <PushDevices subscribing={subscribing} />
          <Limits saved={saved} />
          {saved.ntfy_url && (
            <>
              <Copyable label="Your secret ntfy topic" text={saved.ntfy_url} />
              <ActionButton class="button" act={api.changeTopic}>
                Change the topic
              </ActionButton>
            </>
          )}
        </>
      )}
    </>
  );
}

function Choice(props: { saved: Saved; name: "time_to_leave" | "every_arrival"; label: string }) {
  const { saved, name, label } = props;
  const { run, busy, error } = useAction(undefined, { untilShown: true });
  const change = (on: boolean) => busy || run(() => api.changeNotifications({ [name]: on }));
  return (
    <>
      <Switch label={label} on={saved[name]} busy={busy} onChange={change} />
      <Problem text={error} />
    </>
  );
}

/** Only what was typed here is sent, since another device may have changed the rest. */
function Limits({ saved }: { saved: Saved }) {
  const [typed, setTyped] = useState<Partial<Record<keyof NotificationChanges, string>>>({});
  const { run, busy, error } = useAction(undefined, { untilShown: true });
  const field = (name: "quiet_from" | "quiet_until" | "daily_cap") => ({
    required: true,
    value: typed[name] ?? saved[name],
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
      setTyped({ ...typed, [name]: currentTarget.value }),
  });

  async function save(event: Event) {
    event.preventDefault();
    const { quiet_from, quiet_until, daily_cap: cap } = typed;
    const isSaved = await run(async () => {
      const daily_cap = cap === undefined ? undefined : Number(cap);
      await api.changeNotifications({ quiet_from, quiet_until, daily_cap });
      toast("Saved.");
    });
    if (isSaved) setTyped((since) => (since === typed ? {} : since));
  }

  return (
    <>
      <form class="inline-form" onSubmit={save}>
        <label class="field">
          Quiet from
          <input type="time" {...field("quiet_from")} />
        </label>
        <label class="field">
          Quiet until
          <input type="time" {...field("quiet_until")} />
        </label>
        <label class="field">
          Most in a day
          <input type="number" min={1} max={50} {...field("daily_cap")} />
        </label>
        <button type="submit" class={`button ${busy ? "busy" : ""}`} aria-disabled={busy}>
          Save
        </button>
      </form>
      <Problem text={error} />
    </>
  );
}
