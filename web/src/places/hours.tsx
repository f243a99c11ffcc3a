/** A place's opening hours, day by day. */
import { guide, type OpeningDay } from "../api/guide";
import { joinWithDots } from "../lib/format";
import { useLoad } from "../lib/hooks";
import { shortDate, weekday } from "../lib/time";
import { Await } from "../ui/parts";

function timesOf({ times, in_doubt }: OpeningDay): string {
  if (!times.length) return in_doubt ? "Not sure" : "Closed";
  const stated = times.join(", ").replace("00:00-24:00", "All day").replaceAll("-", "–");
  return in_doubt ? `${stated}, and perhaps longer` : stated;
}

/** `stated` is the catalogue's own text, for hours that cannot be read. */
export function HoursTable(props: { placeId: string; stated: string; at?: string }) {
  const { placeId, stated, at } = props;
  const week = useLoad(() => guide.openingDays(placeId, at), [placeId, at]);
  return (
    <Await loaded={week}>
      {(days) => (
        <>
          {days.length > 0 && (
            <table class="hours" aria-label="Opening hours">
              <tbody>
                {days.map((one) => (
                  <tr key={one.day}>
                    <th scope="row">{`${weekday(one.day)} ${shortDate(one.day)}`}</th>
                    <td>{joinWithDots(timesOf(one), one.holiday)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          )}
          <p class="soft">{`As listed: ${stated}`}</p>
        </>
      )}
    </Await>
  );
}
