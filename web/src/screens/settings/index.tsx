import { api } from "../../api";
import { categoryOf, nameOf } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { user } from "../../lib/state";
import { tileHost, useTiles } from "../../map/tiles";
import { ActionButton } from "../../ui/action-button";
import { Heading, Lines, Section, Switch } from "../../ui/parts";
import { Data } from "./data";
import { Devices } from "./devices";
import { Notifications } from "./notifications";

export function Settings() {
  const [hasTiles, setTiles] = useTiles();
  return (
    <div class="page">
      <Heading title="Settings" about={`Signed in as ${user.value}`} />
      <div class="columns">
        <div class="stack">
          <Section icon="collect" title="Your locations">
            <a class="button tinted" href="#/collect">
              Record, connect a tracker or import
            </a>
          </Section>
          <Notifications />
          <Section icon="map" title="Map">
            <Switch label="Show streets" on={hasTiles} onChange={setTiles} />
            <p class="soft">
              Streets come from {tileHost}, which then sees the areas that you look at. Without
              them, the app talks to this server alone.
            </p>
          </Section>
          <Dismissed />
        </div>
        <div class="stack">
          <Devices />
          <Data />
        </div>
      </div>
      <p class="footer soft">
        <a href="/docs">API reference</a> · <a href="/licences.txt">Licences</a>
      </p>
    </div>
  );
}

function Dismissed() {
  const places = useLoad(api.dismissed).data;
  return places?.length ? (
    <Section icon="close" title="Not interested">
      <ul class="rows">
        {places.map((place) => (
          <li key={place.id} class="row">
            <Lines title={nameOf(place)} about={categoryOf(place)} />
            <ActionButton class="button small" act={() => api.undismiss(place.id)}>
              Suggest again
            </ActionButton>
          </li>
        ))}
      </ul>
      <p class="soft">
        A place in a <a href="#/history/areas">hidden area</a> is not suggested until you show the
        area again.
      </p>
    </Section>
  ) : null;
}
