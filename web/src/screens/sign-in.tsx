import { count } from "../lib/format";
import { waiting } from "../lib/queue";
import { clearAndReload, signOutNotice } from "../lib/session";
import { cancelSignIn, continueSignIn, openLink, signingIn } from "../lib/sign-in";
import { expired, user } from "../lib/state";
import { Dialog } from "../ui/dialog";
import { Problem, Working } from "../ui/parts";
import { isLoopback } from "../ui/share";
import { received } from "./friends/received";

function WhereToGetLinks() {
  return (
    <p class="soft">
      Get a new link from Settings on a device that is signed in, or{" "}
      {isLoopback(location.href) ? (
        <>
          with <code>nextstop users add NAME</code>.
        </>
      ) : (
        "from whoever runs this server."
      )}
    </p>
  );
}

function Failed({ why }: { why: string }) {
  return (
    <>
      <Problem text={`${why} Your link is not lost.`} />
      <div class="buttons even">
        <button type="button" class="button" onClick={cancelSignIn}>
          Cancel
        </button>
        <button type="button" class="button primary" onClick={() => continueSignIn()}>
          Try again
        </button>
      </div>
    </>
  );
}

export function SignIn() {
  const [isExpired, kept, now] = [expired.value, waiting.value, signingIn.value];
  return (
    <main class="sign-in">
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          openLink(String(new FormData(event.currentTarget).get("link")));
        }}
      >
        <img src="/icon.svg" alt="" width="76" height="76" />
        <h1>nextstop</h1>
        <p class="lead soft">Learns where you go, and suggests where to go next.</p>
        {now?.step === "waiting" ? (
          <Working text="Signing in…" />
        ) : now?.step === "failed" ? (
          <Failed why={now.why} />
        ) : (
          <>
            {(isExpired || signOutNotice) && (
              <p class="note" role="status">
                {isExpired
                  ? `Your session has expired. Sign in again as ${user.value} to go on.`
                  : signOutNotice}
                {isExpired &&
                  kept > 0 &&
                  ` This device is keeping ${count(kept, "fix", "fixes")} for you.`}
              </p>
            )}
            {received.value && (
              <p class="note">You have an invitation from a friend. Sign in to answer it.</p>
            )}
            <Problem text={now?.step === "refused" ? `${now.why} You are not signed in.` : null} />
            <label class="field">
              Sign-in link or code
              <input
                name="link"
                required
                autocomplete="off"
                autocapitalize="none"
                spellcheck={false}
                placeholder="Paste it here"
              />
            </label>
            <button type="submit" class="button primary">
              Sign in
            </button>
            <WhereToGetLinks />
            {isExpired && (
              <button
                type="button"
                class="button quiet"
                onClick={() => clearAndReload("This device is cleared.")}
              >
                Clear this device instead
              </button>
            )}
          </>
        )}
      </form>
      {now?.step === "asking" && <LinkDialog />}
    </main>
  );
}

const TITLES = {
  waiting: "Sign-in link",
  failed: "Sign-in link",
  asking: "Switch accounts?",
  refused: "That link does not work",
  "not needed": "Already signed in",
};

/** For a link that is opened while someone is signed in. */
export function LinkDialog() {
  const now = signingIn.value;
  if (!now) return null;
  const stay = (
    <button type="button" class="button" onClick={cancelSignIn}>
      {`Stay as ${user.value}`}
    </button>
  );
  return (
    <Dialog title={TITLES[now.step]} onClose={cancelSignIn}>
      {now.step === "waiting" && <Working text="Checking the link…" />}
      {now.step === "failed" && <Failed why={now.why} />}
      {now.step === "asking" && (
        <>
          <p>
            You {expired.value ? "were" : "are"} signed in as <strong>{user.value}</strong>, and
            this link is for <strong>{now.other}</strong>. Switching signs this device out, and
            stops its recording and notifications. Check-ins then go to the other history.
          </p>
          {stay}
          <button type="button" class="button primary" onClick={() => continueSignIn(true)}>
            {`Switch to ${now.other}`}
          </button>
        </>
      )}
      {now.step === "refused" && (
        <>
          <p>
            {now.why} You are still signed in as <strong>{user.value}</strong>.
          </p>
          <WhereToGetLinks />
          {stay}
        </>
      )}
      {now.step === "not needed" && (
        <>
          <p>
            You are signed in as <strong>{user.value}</strong> already, so the link is still good
            for another device.
          </p>
          {stay}
        </>
      )}
    </Dialog>
  );
}
