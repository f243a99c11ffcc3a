/** Friends: who they are, what is shared with them, and going out together. */
import { friends } from "../../api/friends";
import { useLoad, useTick } from "../../lib/hooks";
import { Heading } from "../../ui/parts";
import { Invitations } from "./invitations";
import { People } from "./people";
import { Group, SharedRoutines, Visible } from "./sharing";

const WATCH_MS = 10_000;

export function Friends() {
  const tick = useTick(WATCH_MS); // others may accept, hide or leave meanwhile
  const people = useLoad(friends.list, null, tick);
  const names = people.data?.filter((one) => one.state === "friend").map((one) => one.user) ?? [];
  return (
    <div class="page">
      <Heading title="Friends" about="Nothing is shared until you have both agreed." />
      <div class="columns">
        <div class="stack">
          <People people={people} tick={tick} />
          {names.length > 0 && <Group names={names} />}
          {names.length > 0 && <SharedRoutines key={names.join()} tick={tick} />}
        </div>
        <div class="stack">
          <Invitations people={people.data?.length} />
          <Visible hasFriends={names.length > 0} tick={tick} />
        </div>
      </div>
    </div>
  );
}
