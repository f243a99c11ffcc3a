import { useRef, useState } from "preact/hooks";
import { api } from "../../api";
import type { IssuedToken, Token } from "../../api/types";
import { count, joinWithDots } from "../../lib/format";
import { useLoad, useTick } from "../../lib/hooks";
import { waiting } from "../../lib/queue";
import { signOut } from "../../lib/session";
import { ago } from "../../lib/time";
import { ActionButton } from "../../ui/action-button";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Await, Lines, Section } from "../../ui/parts";
import { Copyable, LoopbackWarning, QrCode } from "../../ui/share";
import { codeOf, EndOthers, EndToken, TokenLines } from "./ending";

export function Devices() {
  const [link, setLink] = useState<IssuedToken>();
  const [isLeaving, setLeaving] = useState(false);
  const [ending, setEnding] = useState<Token>();
  const [staying, setStaying] = useState<Token>();
  const earlier = useRef<string[]>([]);
  const queued = waiting.value;
  const sessions = useLoad(
    () => Promise.all([api.session(), api.tokens()]),
    null,
    useTick(link ? 2000 : 15_000),
  );
  const [own, tokens] = sessions.data ?? [];
  const joined = tokens?.find(
    ({ id, kind, made_by }) =>
      kind === "session" && made_by === own?.id && !earlier.current.includes(id),
  );

  async function makeLink() {
    earlier.current = tokens?.map(({ id }) => id) ?? [];
    setLink(await api.issue("link"));
  }

  return (
    <Section icon="person" title="Signed in">
      <Await loaded={sessions}>
        {([own, tokens]) => (
          <>
            <ul class="rows" aria-label="Sessions">
              {tokens
                .filter(({ kind }) => kind === "session")
                .map((token) => (
                  <li key={token.id} class="row">
                    {token.id === own.id ? (
                      <Lines
                        title="This device"
                        about={joinWithDots(
                          token.label,
                          codeOf(token),
                          `Signed in ${ago(token.created)}`,
                        )}
                      />
                    ) : (
                      <TokenLines token={token} />
                    )}
                    <button
                      type="button"
                      class="button small"
                      onClick={() => (token.id === own.id ? setLeaving(true) : setEnding(token))}
                    >
                      {token.id === own.id ? "Sign out" : "End session"}
                    </button>
                  </li>
                ))}
            </ul>
            <button type="button" class="button" onClick={() => setStaying(own)}>
              Sign out everywhere else
            </button>
            {tokens.some(({ kind }) => kind !== "session") && (
              <>
                <h3>Other ways in</h3>
                <ul class="rows" aria-label="Other ways in">
                  {tokens
                    .filter(({ kind }) => kind !== "session")
                    .map((token) => (
                      <li key={token.id} class="row">
                        <TokenLines token={token} />
                        <button type="button" class="button small" onClick={() => setEnding(token)}>
                          Revoke
                        </button>
                      </li>
                    ))}
                </ul>
              </>
            )}
          </>
        )}
      </Await>
      <ActionButton class="button tinted" act={makeLink}>
        Sign in another device
      </ActionButton>
      {link?.link && (
        <Dialog title="Sign in another device" onClose={() => setLink(undefined)}>
          {joined ? (
            <p
              class="note"
              role="status"
            >{`${joined.label || "The other device"} is now signed in.`}</p>
          ) : (
            <>
              <p>
                Scan this, or paste the link into the installed app. It works once, within a day,
                while this device stays signed in.
              </p>
              <LoopbackWarning address={link.link} />
              <QrCode text={link.link} label="QR code of the sign-in link" />
              <Copyable label="Sign-in link" text={link.link} />
            </>
          )}
        </Dialog>
      )}
      {ending && <EndToken token={ending} onClose={() => setEnding(undefined)} />}
      {staying && <EndOthers own={staying} onClose={() => setStaying(undefined)} />}
      {isLeaving && (
        <FormDialog
          title="Sign out?"
          verb="Sign out"
          submit={signOut}
          onClose={() => setLeaving(false)}
        >
          <p>This clears what the browser holds. You will need a new link to sign in again.</p>
          {queued > 0 && (
            <p class="problem">{`${count(queued, "fix", "fixes")} not yet sent may be lost.`}</p>
          )}
        </FormDialog>
      )}
    </Section>
  );
}
