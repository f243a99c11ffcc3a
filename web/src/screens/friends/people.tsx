import { useState } from "preact/hooks";
import { type Friend, friends } from "../../api/friends";
import { type Loaded, useLoad } from "../../lib/hooks";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Await, Lines, Section } from "../../ui/parts";
import { group } from "../discover/state";
import { DAILY_WAIT, PlaceRows, WhatIsShared } from "./sharing";

const STATES: Record<string, { about: string | null; leave: string }> = {
  friend: { about: null, leave: "Remove" },
  waiting: { about: "Has yet to confirm you", leave: "Withdraw" },
  to_confirm: { about: "Accepted your invitation", leave: "Decline" },
};

/** Each change is asked again by name, since the list can change under the finger. */
export function People({ people, tick }: { people: Loaded<Friend[]>; tick: number }) {
  const [asked, setAsked] = useState<{ about: "places" | "confirm" | "leave"; friend: Friend }>();
  const close = () => setAsked(undefined);
  const name = asked?.friend.user ?? "";
  const isFriend = people.data?.some((one) => one.user === name && one.state === "friend");
  const leaving = (friend: Friend) => STATES[friend.state]?.leave ?? "Remove";
  const button = (text: string, about: "places" | "confirm" | "leave", friend: Friend) => (
    <button
      type="button"
      class={`button small ${about === "confirm" ? "primary" : ""}`}
      aria-label={`${text}: ${friend.user}`}
      onClick={() => setAsked({ about, friend })}
    >
      {text}
    </button>
  );
  async function leave() {
    await friends.remove(name);
    group.value = group.value.filter((one) => one !== name);
  }
  return (
    <Section icon="friends" title="Your friends">
      <Await loaded={{ ...people, busy: people.busy && !people.data }}>
        {(found) =>
          found.length ? (
            <ul class="rows" aria-label="Friends">
              {found.map((friend) => (
                <li key={friend.user} class="row person">
                  <Lines title={friend.user} about={STATES[friend.state]?.about} />
                  {friend.state === "friend" && button("Places", "places", friend)}
                  {friend.state === "to_confirm" && button("Confirm", "confirm", friend)}
                  {button(leaving(friend), "leave", friend)}
                </li>
              ))}
            </ul>
          ) : (
            <p class="soft">
              None yet. With a friend on this server, you see the routines that you share, and
              places that suit you both.
            </p>
          )
        }
      </Await>
      {asked?.about === "places" && isFriend && (
        <TheirPlaces name={name} tick={tick} onClose={close} />
      )}
      {asked?.about === "confirm" && (
        <FormDialog
          title={`Be friends with ${name}?`}
          verb="Confirm"
          submit={() => friends.confirm(name)}
          onClose={close}
        >
          <p>A link can be forwarded, so check that this is who you invited.</p>
          <WhatIsShared />
        </FormDialog>
      )}
      {asked?.about === "leave" && (
        <FormDialog
          title={`${leaving(asked.friend)}: ${name}?`}
          verb={leaving(asked.friend)}
          danger
          submit={leave}
          onClose={close}
        >
          <p>
            From now on, neither of you sees anything of the other. To be friends later takes a new
            invitation.
          </p>
        </FormDialog>
      )}
    </Section>
  );
}

function TheirPlaces({ name, tick, onClose }: { name: string; tick: number; onClose: () => void }) {
  const places = useLoad(() => friends.placesOf(name), name, tick);
  return (
    <Dialog title={`Where ${name} goes`} onClose={onClose}>
      <Await loaded={places}>
        {(found) =>
          found.length ? <PlaceRows places={found} /> : <p class="soft">No place to show yet.</p>
        }
      </Await>
      <p class="soft">{DAILY_WAIT}</p>
    </Dialog>
  );
}
