import { api } from "../../api";
import type { Overview } from "../../api/types";
import { count } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { dayOf, daysBetween } from "../../lib/time";
import { isOld } from "../../ui/history-end";
import { Await, Empty, StartCollecting } from "../../ui/parts";

const NEEDS = "A daily routine shows after about two weeks, and a weekly one after about four.";
const ENOUGH_DAYS = 28;

/** Why there is no routine or forecast: no history, too little, too old, hidden, or no pattern in it. */
export function TooLittle({ me, isWeek }: { me: Overview | undefined; isWeek?: boolean }) {
  const found = useLoad(() => Promise.all([api.visits(), api.areas()]));
  const title = isWeek ? "Nothing forecast this week" : "No routines yet";
  if (!me) return <Empty icon="routines" title={title} text={NEEDS} />;
  if (!me.first_day || !me.last_day) {
    return (
      <Empty icon="routines" title={title} text={`${NEEDS} Importing your past is quickest.`}>
        <StartCollecting />
      </Empty>
    );
  }
  if (!found.data) return <Await loaded={found}>{() => null}</Await>;
  const [visits, areas] = found.data;
  const days = daysBetween(me.first_day, me.last_day) + 1;
  const busyDays = new Set(visits.map(({ time }) => dayOf(time))).size;
  const hidden = areas.filter((area) => area.hidden).length;
  const why =
    isWeek && isOld(me)
      ? "It ended too long ago to tell of this week."
      : hidden
        ? `You hide ${count(hidden, "area")}, and no routine is shown there.`
        : busyDays < ENOUGH_DAYS
          ? NEEDS
          : "None of them repeats on a regular beat.";
  const spread = busyDays < days ? ` on ${count(busyDays, "day")}` : "";
  const text = `Your history covers ${count(days, "day")}, with ${count(me.visits, "visit")}${spread}. ${why}`;
  return (
    <Empty icon="routines" title={title} text={text}>
      {hidden > 0 && <a href="#/history/areas">See your areas</a>}
      {!isOld(me) && (
        <a class="button" href="#/collect">
          Import more of your past
        </a>
      )}
    </Empty>
  );
}
