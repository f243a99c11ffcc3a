/** Ending sessions and tokens, with a look at what they leave behind. */
import { useState } from "preact/hooks";
import { api } from "../../api";
import type { Token } from "../../api/types";
import { joinWithDots } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { ago } from "../../lib/time";
import { FormDialog } from "../../ui/dialog";
import { Await, Lines, Switch } from "../../ui/parts";

const KINDS: Partial<Record<Token["kind"], string>> = {
  session: "Browser",
  user: "API token",
  device: "Tracker",
  link: "Sign-in link",
};

const titleOf = (token: Token) => token.label || (KINDS[token.kind] ?? "Key");

/** Tells two phones of one make apart. */
export const codeOf = ({ id }: Token) => `Code ${id.slice(-4).toUpperCase()}`;

export function TokenLines({ token }: { token: Token }) {
  const { kind, label, created, made_by, maker_label, maker_ended } = token;
  const maker = `${maker_label ?? "another token"}${maker_ended ? ", now signed out" : ""}`;
  return (
    <Lines
      title={titleOf(token)}
      about={joinWithDots(
        kind === "session" && codeOf(token),
        kind !== "session" && label !== "" && KINDS[kind],
        `${kind === "session" ? "Signed in" : "Made"} ${ago(created)}`,
        made_by !== null && `${kind === "session" ? "With a link from" : "By"} ${maker}`,
      )}
    />
  );
}

interface MadeProps {
  maker: string;
  tokens: Token[];
  on: boolean;
  onChange: (on: boolean) => void;
}

function Made({ maker, tokens, on, onChange }: MadeProps) {
  return tokens.length === 0 ? null : (
    <>
      <p>{`${maker} made these, which go on working unless you revoke them.`}</p>
      <ul class="rows">
        {tokens.map((token) => (
          <li key={token.id} class="row">
            <TokenLines token={token} />
          </li>
        ))}
      </ul>
      <Switch label="Revoke these too" on={on} onChange={onChange} />
    </>
  );
}

export function EndToken({ token, onClose }: { token: Token; onClose: () => void }) {
  const made = useLoad(() => api.madeBy(token.id), token.id);
  const [withMade, setWithMade] = useState(false);
  const isSession = token.kind === "session";
  return (
    <FormDialog
      title={`${isSession ? "Sign out" : "Revoke"} “${titleOf(token)}”?`}
      verb={isSession ? "End session" : "Revoke"}
      danger
      submit={() => api.revoke(token.id, withMade)}
      onClose={onClose}
    >
      <p>
        {isSession || token.kind === "user"
          ? "Its notifications and its unused sign-in links end with it."
          : "It stops working at once."}
      </p>
      {isSession && <NtfyNote>If it follows your ntfy topic, change the topic too.</NtfyNote>}
      <Await loaded={made}>
        {(tokens) => (
          <Made
            maker="It"
            tokens={tokens.filter(({ kind }) => kind !== "link")}
            on={withMade}
            onChange={setWithMade}
          />
        )}
      </Await>
    </FormDialog>
  );
}

export function EndOthers({ own, onClose }: { own: Token; onClose: () => void }) {
  const all = useLoad(api.tokens);
  const [withMade, setWithMade] = useState(false);
  const isLeftBehind = ({ kind, made_by }: Token) =>
    (kind === "user" || kind === "device") && made_by !== null && made_by !== own.id;
  return (
    <FormDialog
      title="Sign out everywhere else?"
      verb="Sign them out"
      danger
      submit={() => api.signOutElsewhere(withMade)}
      onClose={onClose}
    >
      <p>Every other browser is signed out and gets no notifications. Unused sign-in links end.</p>
      <NtfyNote>Your ntfy topic changes, so you will need to follow the new one.</NtfyNote>
      <Await loaded={all}>
        {(tokens) => (
          <Made
            maker="Others"
            tokens={tokens.filter(isLeftBehind)}
            on={withMade}
            onChange={setWithMade}
          />
        )}
      </Await>
    </FormDialog>
  );
}

function NtfyNote({ children }: { children: string }) {
  return useLoad(api.notifications).data?.ntfy_url ? <p>{children}</p> : null;
}
