/** One place: all that is known of it, and the user's visits to it. */
import { api } from "../api";
import { guide } from "../api/guide";
import type { Place, Visit } from "../api/types";
import { categoryOf, count, joinWithDots, nameOf } from "../lib/format";
import { useLoad } from "../lib/hooks";
import { route } from "../lib/state";
import { MapScreen } from "../map";
import { Credit, entryOf, pinsOf } from "../places/card";
import { factsOf, hasHours, openText } from "../places/facts";
import { HoursTable } from "../places/hours";
import { Verdicts } from "../places/verdicts";
import { VisitRows } from "../places/visit-rows";
import { Directions } from "../ui/directions";
import { Icon } from "../ui/icon";
import { Await, Heading, Section } from "../ui/parts";

async function load(id: string): Promise<[Place, Visit[]]> {
  const [place, visits] = await Promise.all([guide.place(id), api.visitsAt(id)]);
  const [withHours = place] = await guide.asOfNow([place]);
  return [withHours, visits.reverse()];
}

/** A link may have opened this page in a tab of its own. */
const goBack = () => (history.length > 1 ? history.back() : location.replace("#/next"));

export function PlacePage() {
  const id = route.value[1] ?? "";
  const me = useLoad(api.overview).data;
  const found = useLoad(() => load(id), id);
  const place = found.stale ? undefined : found.data?.[0];
  const pins = pinsOf(place ? [entryOf(place)] : []);
  return (
    <MapScreen me={me} pins={pins} selected={place?.id} onSelect={() => {}}>
      <Heading
        title={place ? nameOf(place) : "Place"}
        about={place && joinWithDots(categoryOf(place), place.address)}
      >
        <button type="button" class="round" aria-label="Back" onClick={goBack}>
          <Icon name="left" />
        </button>
      </Heading>
      <Await loaded={found}>{([place, visits]) => <Details place={place} visits={visits} />}</Await>
    </MapScreen>
  );
}

function Details({ place, visits }: { place: Place; visits: Visit[] }) {
  const facts = factsOf(place.tags, true);
  return (
    <>
      <div class="card suggestion">
        <div class="row wrapping">
          {(place.closed || hasHours(place)) && (
            <strong class="grow">{place.closed ? "Closed for good" : openText(place)}</strong>
          )}
          <Directions to={place} />
        </div>
        {facts.length > 0 && <p>{joinWithDots(...facts)}</p>}
        {place.website && <Website address={place.website} />}
        {!place.id.startsWith("area:") && <Verdicts place={entryOf(place)} />}
      </div>
      <Section icon="history" title="Your visits">
        <p class="soft">
          {visits.length ? count(visits.length, "visit") : "You have not been here."}
        </p>
        {visits.length > 0 && <VisitRows visits={visits} />}
      </Section>
      {place.opening_hours && (
        <Section icon="routines" title="Hours">
          <HoursTable placeId={place.id} stated={place.opening_hours} />
        </Section>
      )}
      <Credit entries={[entryOf(place)]} />
    </>
  );
}

/** Only a web address becomes a link. Anything else, such as `javascript:`, stays text. */
function Website({ address }: { address: string }) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return <p>{address}</p>;
  return (
    <a href={address} target="_blank" rel="noreferrer">
      {url.host.replace(/^www\./, "")}
    </a>
  );
}
