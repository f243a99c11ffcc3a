/** "When was I last at…?" */
import { api } from "../../api";
import type { Visit } from "../../api/types";
import { nameOf } from "../../lib/format";
import type { Loaded } from "../../lib/hooks";
import { tabSignal } from "../../lib/stored-signal";
import { VisitRows } from "../../places/visit-rows";
import { Await } from "../../ui/parts";
import { TextBox } from "../../ui/text-box";

const MOST = 100;

export const sought = tabSignal("sought", "");
export const loadFound = (text: string) => api.searchVisits(text, MOST);

export function SearchBox({ isSearching }: { isSearching: boolean }) {
  function search(text: string) {
    sought.value = text;
    location.hash = text ? "#/history/search" : "#/history";
  }
  return (
    <TextBox
      label="Search your visits"
      hint="When was I last at…"
      verb="Search"
      text={isSearching ? sought.value : ""}
      onSend={search}
    />
  );
}

export function Found({ found }: { found: Loaded<Visit[] | undefined> }) {
  return (
    <Await loaded={found}>
      {(visits) =>
        visits.length ? (
          <div class="card stack">
            {visits.length === MOST && <p class="soft">{`These are the latest ${MOST}.`}</p>}
            <VisitRows visits={visits} titleOf={nameOf} />
          </div>
        ) : (
          <p class="note">
            No visit has those words in its name, category or area. Hidden areas are left out.
          </p>
        )
      }
    </Await>
  );
}
