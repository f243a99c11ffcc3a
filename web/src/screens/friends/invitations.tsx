/** Inviting someone, and answering an invitation. */
import { useState } from "preact/hooks";
import { friends, type NewInvitation } from "../../api/friends";
import { useAction, useLoad } from "../../lib/hooks";
import { user } from "../../lib/state";
import { shortDate } from "../../lib/time";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Await, Lines, Problem, Section } from "../../ui/parts";
import { Copyable, LoopbackWarning, QrCode } from "../../ui/share";
import { toast } from "../../ui/toast";
import { received } from "./received";
import { WhatIsShared } from "./sharing";

/** `people` is how many the user's list holds: one more means that an invitation was used. */
export function Invitations({ people }: { people: number | undefined }) {
  const unused = useLoad(friends.invitations, null, people);
  const [made, setMade] = useState<NewInvitation>();
  const [isPasting, setPasting] = useState(false);
  const { run, busy, error } = useAction();
  return (
    <Section icon="plus" title="Invitations">
      <div class="buttons even">
        <button
          type="button"
          class="button primary"
          aria-disabled={busy}
          onClick={() => run(async () => setMade(await friends.invite()))}
        >
          Invite a friend
        </button>
        <button type="button" class="button" onClick={() => setPasting(true)}>
          Enter an invitation
        </button>
      </div>
      <Problem text={error} />
      {Boolean(unused.data?.length) && (
        <ul class="rows" aria-label="Unused invitations">
          {unused.data?.map(({ id, expires }, index) => (
            <li key={id} class="row">
              <Lines
                title={`Unused invitation ${index + 1}`}
                about={`Works until ${shortDate(expires)}`}
              />
              <button
                type="button"
                class="button small"
                aria-label={`Cancel invitation ${index + 1}`}
                aria-disabled={busy}
                onClick={() => run(() => friends.cancel(id))}
              >
                Cancel
              </button>
            </li>
          ))}
        </ul>
      )}
      {made && (
        <Dialog title="Invite a friend" onClose={() => setMade(undefined)}>
          <p>
            One person with an account on this server can use this link, until{" "}
            {shortDate(made.expires)}. You then see who it was, and confirm them.
          </p>
          <QrCode text={made.link ?? ""} label="The invitation's link" />
          <Copyable label="Link" text={made.link ?? ""} />
          <LoopbackWarning address={made.link ?? ""} />
        </Dialog>
      )}
      {isPasting && (
        <FormDialog
          title="Enter an invitation"
          verb="Look it up"
          submit={async (field) => (received.value = field("code").trim())}
          onClose={() => setPasting(false)}
        >
          <label class="field">
            Link or code
            <input name="code" required maxLength={500} autoComplete="off" autoCapitalize="off" />
          </label>
        </FormDialog>
      )}
      {received.value && !isPasting && <Answer key={received.value} code={received.value} />}
    </Section>
  );
}

function Answer({ code }: { code: string }) {
  const invitation = useLoad(() => friends.lookUp(code));
  const close = () => (received.value = null);
  if (!invitation.data) {
    return (
      <Dialog title="An invitation" onClose={close}>
        <Await loaded={invitation}>{() => null}</Await>
      </Dialog>
    );
  }
  async function accept() {
    const { user: other, state } = await friends.accept(code);
    toast(
      state === "friend"
        ? `You and ${other} are friends.`
        : `Accepted. ${other} has yet to confirm you.`,
    );
  }
  return (
    <FormDialog
      title={`Be friends with ${invitation.data.user}?`}
      verb="Accept"
      submit={accept}
      onClose={close}
    >
      <p>
        You are signed in as <strong>{user.value}</strong>.
      </p>
      <WhatIsShared />
    </FormDialog>
  );
}
