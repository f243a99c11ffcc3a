import { guide, type SavedPlan } from "../../api/guide";
import { count, nameOf } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { useUnfolded } from "../../lib/page-memory";
import { clock, dayName } from "../../lib/time";
import { pageOf } from "../../places/card";
import { ActionButton } from "../../ui/action-button";
import { Directions } from "../../ui/directions";
import { Lines, Section } from "../../ui/parts";
import { toast } from "../../ui/toast";

async function remove({ id, name, stops }: SavedPlan) {
  await guide.deletePlan(id);
  const again = stops.map(({ place, ...times }) => ({ ...times, place_id: place.id }));
  toast("The plan is deleted.", () => guide.savePlan(again, name));
}

export function SavedPlans() {
  const plans = useLoad(guide.savedPlans);
  if (!plans.data?.length) return <div hidden aria-busy={plans.busy} />;
  return (
    <Section icon="map" title="Saved plans">
      {plans.data.map((plan) => (
        <OnePlan key={plan.id} plan={plan} />
      ))}
    </Section>
  );
}

function OnePlan({ plan }: { plan: SavedPlan }) {
  const [isOpen, setOpen] = useUnfolded(`plan ${plan.id}`);
  const when = `${dayName(plan.stops[0]?.time ?? plan.made)}, ${count(plan.stops.length, "stop")}`;
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{plan.name ? `${plan.name}: ${when}` : when}</summary>
      <ul class="rows">
        {plan.stops.map(({ place, time }) => (
          <li key={time} class="row">
            <a class="row plain grow" href={pageOf(place.id)}>
              <Lines title={nameOf(place)} about={clock(time)} />
            </a>
            <Directions to={place} brief />
          </li>
        ))}
      </ul>
      <div class="buttons even">
        <a class="button small" href={guide.calendarUrl(plan.id)} download="plan.ics">
          Add to a calendar
        </a>
        <ActionButton class="button small" act={() => remove(plan)}>
          Delete
        </ActionButton>
      </div>
    </details>
  );
}
