import type { Visit } from "../api/types";
import { useUnfolded } from "../lib/page-memory";
import { dayOf, spanText } from "../lib/time";
import { Lines } from "../ui/parts";

const AT_FIRST = 10;

/** Each leads to its day. With no `titleOf`, they are all at one place. */
export function VisitRows(props: { visits: Visit[]; titleOf?: (visit: Visit) => string }) {
  const { visits, titleOf } = props;
  const [isWhole, setWhole] = useUnfolded(`visits from ${visits[0]?.id}`);
  return (
    <>
      <ul class="rows" aria-label="Visits">
        {visits.slice(0, isWhole ? undefined : AT_FIRST).map((visit) => (
          <li key={visit.id}>
            <a class="row plain" href={`#/history/${dayOf(visit.time)}`}>
              {titleOf ? (
                <Lines title={titleOf(visit)} about={spanText(visit.time, visit.end)} />
              ) : (
                spanText(visit.time, visit.end)
              )}
            </a>
          </li>
        ))}
      </ul>
      {!isWhole && visits.length > AT_FIRST && (
        <button type="button" class="button small" onClick={() => setWhole(true)}>
          {`Show all ${visits.length.toLocaleString()}`}
        </button>
      )}
    </>
  );
}
