/** Which devices get notifications, as the server has it, and a test of them. */
import { useState } from "preact/hooks";
import { api } from "../../api";
import type { PushResult, Subscribed, Token } from "../../api/types";
import { joinWithDots } from "../../lib/format";
import { type useAction, useLoad, useTick } from "../../lib/hooks";
import { dropSubscription, subscribe, subscription } from "../../lib/push";
import { idOf } from "../../lib/subscription";
import { ActionButton } from "../../ui/action-button";
import { Await, Lines, Problem } from "../../ui/parts";
import { codeOf } from "./ending";

interface Device {
  name: string;
  isOwn: boolean;
  token?: Token;
  subscribed?: Subscribed;
}

/** This device, the other signed-in ones, and any subscription that belongs to none of them. */
async function loadDevices(): Promise<Device[]> {
  const held = await subscription().catch(() => null);
  const [heldId, session, known, tokens] = await Promise.all([
    held && idOf(held),
    api.session(),
    api.subscriptions(),
    api.tokens(),
  ]);
  const own = known.find(({ id }) => id === heldId);
  const others = known.filter((one) => one !== own);
  const device = (token?: Token, subscribed?: Subscribed): Device => {
    const name = token?.id === session.id ? "This device, earlier" : token?.label;
    return { name: name || "Another device", isOwn: false, token, subscribed };
  };
  const isWithout = ({ id, kind }: Token) =>
    kind === "session" && id !== session.id && !others.some(({ token_id }) => token_id === id);
  const tokenOf = (one: Subscribed) => tokens.find(({ id }) => id === one.token_id);
  return [
    { name: "This device", isOwn: true, token: session, subscribed: own },
    ...others.map((one) => device(tokenOf(one), one)),
    ...tokens.filter(isWithout).map((token) => device(token)),
  ];
}

function stateOf({ isOwn, token, subscribed }: Device): string {
  if (subscribed?.problem) return `The last one did not arrive. ${subscribed.problem}`;
  if (subscribed) return `Gets them by ${subscribed.service}`;
  if (!token?.last_problem) return `Does not get them${isOwn ? "" : ". Turn them on there"}`;
  const remedy = isOwn ? "" : " Open the app there to mend it.";
  return `No longer gets them. ${token.last_problem.message}${remedy}`;
}

export function PushDevices({ subscribing }: { subscribing: ReturnType<typeof useAction> }) {
  const devices = useLoad(loadDevices, null, useTick(15_000));
  const [results, setResults] = useState<string[]>([]);
  const own = devices.data?.[0]?.subscribed;

  async function stop({ isOwn }: Device, { id }: Subscribed) {
    await api.endSubscription(id);
    if (isOwn) await dropSubscription();
  }

  async function test() {
    setResults([]);
    const found = await api.testNotifications();
    const nameOf = ({ channel, subscription_id: id }: PushResult) =>
      channel === "web_push"
        ? (devices.data?.find(({ subscribed }) => subscribed?.id === id)?.name ?? "A device")
        : { ntfy: "Your ntfy topic", webhook: "The server's webhook" }[channel];
    const said = ({ problem, status }: PushResult) =>
      problem ? `not sent. ${problem}` : `sent. The service answered ${status}.`;
    const lines = found.map((one) => `${nameOf(one)}: ${said(one)}`);
    setResults(lines.length ? lines : ["Nothing was sent, since no device gets them yet."]);
  }

  return (
    <>
      <Await loaded={devices}>
        {(found) => (
          <ul class="rows" aria-label="Devices that get them">
            {found.map((device) => {
              const { name, token, subscribed } = device;
              return (
                <li key={subscribed?.id ?? token?.id} class="row">
                  <Lines
                    title={name}
                    about={joinWithDots(stateOf(device), token && codeOf(token))}
                  />
                  {subscribed && (
                    <ActionButton
                      class="button small"
                      aria-label={`Stop: ${name}`}
                      act={() => stop(device, subscribed)}
                    >
                      Stop
                    </ActionButton>
                  )}
                </li>
              );
            })}
          </ul>
        )}
      </Await>
      <Problem text={subscribing.error} />
      {devices.data && (!own || own.problem) && (
        <button
          type="button"
          class={`button tinted ${subscribing.busy ? "busy" : ""}`}
          aria-disabled={subscribing.busy}
          onClick={() => subscribing.run(subscribe)}
        >
          {own ? "Set this device up afresh" : "Get them on this device"}
        </button>
      )}
      <ActionButton class="button" act={test}>
        Send a test
      </ActionButton>
      <div role="status" class="stack">
        {results.map((line, index) => (
          <p key={index} class="note">
            {line}
          </p>
        ))}
      </div>
    </>
  );
}
