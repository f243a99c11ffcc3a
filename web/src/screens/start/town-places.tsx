/** Getting a town's places: what is known, what a fetch would send, and how it is going. */
import { useEffect } from "preact/hooks";
import { type Box, guide, type Town } from "../../api/guide";
import { count } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { freshHere, here, timesLocated } from "../../lib/position";
import { ActionButton } from "../../ui/action-button";
import { LocateButton } from "../../ui/locate";
import { Await, Problem, Section } from "../../ui/parts";
import { cancelFetch, fetchPlaces, isUnderWay, placeFetch, resumeFetch } from "./place-fetch";

/** With fewer, a town has only what check-ins have brought, and fetching is the thing to do. */
export const ENOUGH_PLACES = 50;
const KM_PER_DEGREE = 111.2;

function described({ south, west, north, east }: Box): string {
  const degrees = (x: number, [plus, minus]: string) => `${Math.abs(x)}°${x < 0 ? minus : plus}`;
  const high = Math.round((north - south) * KM_PER_DEGREE);
  const wide = Math.round((east - west) * KM_PER_DEGREE * Math.cos((south * Math.PI) / 180));
  const lat = `${degrees(south, "NS")} to ${degrees(north, "NS")}`;
  return `${wide} by ${high} km, from ${lat} and ${degrees(west, "EW")} to ${degrees(east, "EW")}`;
}

export const useTowns = () =>
  useLoad(async () => guide.towns((await freshHere())?.at), timesLocated.value);

export const TownPlaces = () => <Towns towns={useTowns()} />;

export function Towns({ towns }: { towns: ReturnType<typeof useTowns> }) {
  useEffect(() => void resumeFetch().catch(() => {}), []); // `towns` reports a lost connection
  return (
    <Section icon="map" title="Places in your town">
      <Await loaded={towns}>
        {({ overpass, items: [main, ...others] }) =>
          main ? (
            <>
              <TownOffer
                town={main}
                host={overpass}
                where={here.value ? "around you" : "where you go most"}
                isMain
              />
              <FetchProgress />
              {!overpass && main.places < ENOUGH_PLACES && (
                <p class="note">
                  Fetching places is off on this server. Whoever runs it can allow it, or import an
                  OpenStreetMap extract of your town.
                </p>
              )}
              {overpass && others.length > 0 && (
                <details>
                  <summary>{`You also go to ${count(others.length, "other area")}`}</summary>
                  {others.map((town) => (
                    <TownOffer
                      key={described(town.box)}
                      town={town}
                      host={overpass}
                      where={`in an area with ${count(town.visits, "visit")}`}
                    />
                  ))}
                </details>
              )}
            </>
          ) : (
            <>
              <p>With no visits yet, nextstop does not know your town.</p>
              <LocateButton />
            </>
          )
        }
      </Await>
    </Section>
  );
}

function TownOffer(props: { town: Town; host: string | null; where: string; isMain?: boolean }) {
  const { town, host, where, isMain } = props;
  const isKnown = town.places >= ENOUGH_PLACES;
  const isWanted = isMain && !isKnown && placeFetch.value?.state !== "done";
  const offer = (
    <div class="stack">
      <p class="soft">
        To fetch places from OpenStreetMap, this server sends <strong>{host}</strong> a box of{" "}
        {described(town.box)}. It sends no position, name or history. No other user sees what you
        fetch.
      </p>
      <button
        type="button"
        class={`button ${isWanted ? "primary" : ""}`}
        aria-disabled={isUnderWay(placeFetch.value)}
        onClick={() => fetchPlaces(town.box)}
      >
        Fetch places
      </button>
    </div>
  );
  return (
    <div class="stack town">
      <p>{`nextstop knows ${town.places ? count(town.places, "named place") : "no named places"} ${where}.`}</p>
      {host &&
        (isKnown ? (
          <details>
            <summary>Look for more</summary>
            {offer}
          </details>
        ) : (
          offer
        ))}
    </div>
  );
}

function FetchProgress() {
  const job = placeFetch.value;
  return (
    <>
      <div role="status">
        {job?.state === "done" && (
          <p class="note">
            {`Fetched ${count((job.added ?? 0) + (job.duplicate ?? 0), "place")}, ©\u00a0OpenStreetMap contributors.`}
          </p>
        )}
        {isUnderWay(job) && <p class="soft">{job?.step || "Starting"}</p>}
      </div>
      {isUnderWay(job) && (
        <progress
          key={job?.progress == null}
          aria-label="Fetching places"
          value={job?.progress ?? undefined}
        />
      )}
      {isUnderWay(job) && job?.id && (
        <ActionButton class="button small" act={cancelFetch}>
          Cancel
        </ActionButton>
      )}
      {job?.state === "failed" && <Problem text={job.error} />}
    </>
  );
}
