/** Choosing a month, a year or any other days. */
import { addDays, isUsableDay, monthName, shortDate } from "../../lib/time";
import { Chip } from "../../ui/chips";
import { Icon } from "../../ui/icon";

/** Local days, both included. */
export interface Period {
  first: string;
  last: string;
}

export function monthOf(day: string): Period {
  const first = `${day.slice(0, 8)}01`;
  return { first, last: addDays(`${addDays(first, 31).slice(0, 8)}01`, -1) };
}

const yearOf = (day: string): Period => ({
  first: `${day.slice(0, 4)}-01-01`,
  last: `${day.slice(0, 4)}-12-31`,
});
const isSame = (a: Period, b: Period) => a.first === b.first && a.last === b.last;

interface Props {
  period: Period;
  today: string;
  /** The last day with data. */
  latest: string;
  onChange: (period: Period) => void;
}

export function PeriodPicker({ period, today, latest, onChange }: Props) {
  const { first, last } = period;
  const [isMonth, isYear] = [isSame(period, monthOf(first)), isSame(period, yearOf(first))];
  const lastMonth = monthOf(addDays(monthOf(today).first, -1));
  const title = isYear
    ? first.slice(0, 4)
    : isMonth
      ? monthName(first)
      : `${shortDate(first)} – ${shortDate(last)}`;
  const step = (label: string, icon: "left" | "right", day: string) => (
    <button
      type="button"
      class="round"
      aria-label={`${label} ${isYear ? "year" : "month"}`}
      onClick={() => isUsableDay(day) && onChange(isYear ? yearOf(day) : monthOf(day))}
    >
      <Icon name={icon} />
    </button>
  );
  const field = (label: string, end: keyof Period) => (
    <label class="field">
      {label}
      <input
        type="date"
        min="1980-01-01"
        max="2099-12-31"
        value={period[end]}
        onChange={({ currentTarget: { value } }) =>
          isUsableDay(value) && onChange({ ...period, [end]: value })
        }
      />
    </label>
  );
  return (
    <>
      <div class="day-picker row">
        {step("Earlier", "left", addDays(first, -1))}
        <h2 class="grow">{title}</h2>
        {step("Later", "right", addDays(last, 1))}
      </div>
      <fieldset class="chips wrapped" aria-label="Period">
        <Chip
          text="Month"
          on={isMonth}
          onClick={() => onChange(monthOf(first <= latest && latest < last ? latest : last))}
        />
        <Chip text="Year" on={isYear} onClick={() => onChange(yearOf(first))} />
        <Chip
          text="Last month"
          on={isSame(period, lastMonth)}
          onClick={() => onChange(lastMonth)}
        />
      </fieldset>
      <details>
        <summary>Other days</summary>
        <div class="inline-form">
          {field("First day", "first")}
          {field("Last day", "last")}
        </div>
      </details>
    </>
  );
}
