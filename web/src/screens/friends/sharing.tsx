/** What friends have in common, and what they can see of the user. */
import { useState } from "preact/hooks";
import { friends } from "../../api/friends";
import type { Place } from "../../api/types";
import { categoryOf, count, joinWithDots, listOf, nameOf } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { clock, dayName, shortDate } from "../../lib/time";
import { pageOf } from "../../places/card";
import { ActionButton } from "../../ui/action-button";
import { Badge } from "../../ui/icon";
import { Await, Lines, Section } from "../../ui/parts";
import { group } from "../discover/state";

const MOST_IN_GROUP = 20;
export const DAILY_WAIT =
  "New places show to friends once a day, after a wait of up to two days, so that nobody can tell where you are now.";

export function WhatIsShared() {
  return (
    <p class="soft">
      Friends see the places you go to that are listed as cafés, restaurants, parks and such, with
      no times or counts, and the routines that you share with them. They never see where you are,
      your Home or Work, any place that is listed as something else or as nothing, or a place or
      area that you hide. {DAILY_WAIT}
    </p>
  );
}

interface RowsProps {
  places: Place[];
  /** Gives each row a button that hides its place from friends, or shows it again. */
  action?: "Hide" | "Show";
}

export function PlaceRows({ places, action }: RowsProps) {
  return (
    <ul class="rows">
      {places.map((place) => (
        <li key={place.id}>
          <a class="row plain" href={pageOf(place.id)}>
            <Badge kind={place.kind} />
            <Lines title={nameOf(place)} about={joinWithDots(categoryOf(place), place.address)} />
          </a>
          {action && (
            <ActionButton
              class="button small"
              aria-label={`${action} ${nameOf(place)}`}
              act={() => friends.setHidden(place.id, action === "Hide")}
            >
              {action}
            </ActionButton>
          )}
        </li>
      ))}
    </ul>
  );
}

export function Visible({ hasFriends, tick }: { hasFriends: boolean; tick: number }) {
  const found = useLoad(
    () =>
      Promise.all([
        friends.sharedPlaces(false),
        friends.sharedPlaces(true),
        friends.hiddenPlaces(),
      ]),
    null,
    tick,
  );
  return (
    <Section icon="eye" title="What friends can see">
      <WhatIsShared />
      <Await loaded={found}>
        {([now, upcoming, hidden]) => (
          <>
            {now.length ? (
              <details>
                <summary>{`${hasFriends ? "They see" : "A friend would see"} ${count(now.length, "place")}`}</summary>
                <PlaceRows places={now} action="Hide" />
              </details>
            ) : (
              <p>None of your places can be seen now. Those that you fetched yourself never are.</p>
            )}
            {upcoming.length > 0 && (
              <details>
                <summary>{`${count(upcoming.length, "place")} will be added within two days`}</summary>
                <PlaceRows places={upcoming} action="Hide" />
              </details>
            )}
            {hidden.length > 0 && (
              <details>
                <summary>{`You hide ${count(hidden.length, "place")} from friends`}</summary>
                <PlaceRows places={hidden} action="Show" />
              </details>
            )}
          </>
        )}
      </Await>
    </Section>
  );
}

export function SharedRoutines({ tick }: { tick: number }) {
  const routines = useLoad(friends.routines, null, tick);
  return (
    <Section icon="routines" title="Shared routines">
      <Await loaded={routines}>
        {(found) =>
          found.length ? (
            <ul class="rows" aria-label="Shared routines">
              {found.map(({ description, users, next_arrival: next, until }) => (
                <li key={description + users.join()}>
                  <Lines
                    title={description}
                    about={joinWithDots(
                      users.length > 2 && `With ${listOf(users.slice(1))}`,
                      next
                        ? `Next: ${dayName(next)} at ${clock(next)}`
                        : `Last met ${shortDate(until)}`,
                    )}
                  />
                </li>
              ))}
            </ul>
          ) : (
            <p class="soft">
              None yet. One shows once you and a friend have been at the same public place together,
              on a regular beat, for a few weeks.
            </p>
          )
        }
      </Await>
    </Section>
  );
}

export function Group({ names }: { names: string[] }) {
  const [ticked, setTicked] = useState(names.length === 1 ? names : group.value);
  const chosen = names.filter((name) => ticked.includes(name));
  const go = (text: string, path: string) => (
    <button
      type="button"
      class="button tinted"
      disabled={!chosen.length}
      onClick={() => {
        group.value = chosen;
        location.hash = path;
      }}
    >
      {text}
    </button>
  );
  return (
    <Section icon="discover" title="Go out together">
      <fieldset class="chips wrapped" aria-label="Who is coming">
        {names.map((name) => (
          <button
            key={name}
            type="button"
            class={`chip ${chosen.includes(name) ? "on" : ""}`}
            aria-pressed={chosen.includes(name)}
            disabled={chosen.length >= MOST_IN_GROUP && !chosen.includes(name)}
            onClick={() =>
              setTicked(names.filter((one) => chosen.includes(one) !== (one === name)))
            }
          >
            {name}
          </button>
        ))}
      </fieldset>
      <p class="soft">Pick who is coming. They are not told.</p>
      <div class="buttons even">
        {go("Find places", "#/discover")}
        {go("Plan an outing", "#/discover/plan")}
      </div>
    </Section>
  );
}
