import { guide } from "../../api/guide";
import { nameOf } from "../../lib/format";
import { useHeld } from "../../lib/held";
import { PlaceList } from "../../places/card";
import { withFeedback } from "../../places/feedback";
import { Await, Empty } from "../../ui/parts";
import { Frame, type ViewProps } from "./frame";

export function Similar({ me, id }: ViewProps & { id: string }) {
  const load = () => Promise.all([guide.place(id), guide.similar(id)]);
  const found = useHeld(() => withFeedback(load), id);
  const [place, list] = found.data ?? [];
  const name = place && nameOf(place);
  return (
    <Frame
      me={me}
      view="Similar"
      about={name ? `Places like ${name}` : ""}
      entries={list?.items}
      isLoading={found.busy}
    >
      {(selected) => (
        <Await loaded={found}>
          {([, { items }]) =>
            items.length ? (
              <PlaceList label="Similar places" entries={items} selected={selected} origin={name} />
            ) : (
              <Empty
                icon="discover"
                title="Nothing similar"
                text={`No other place like ${name} is known.`}
              />
            )
          }
        </Await>
      )}
    </Frame>
  );
}
