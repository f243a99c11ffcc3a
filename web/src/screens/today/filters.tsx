import { api } from "../../api";
import type { RecommendRequest } from "../../api/types";
import { useLoad } from "../../lib/hooks";
import { TimeChip } from "../../ui/chips";

const FAMILIARITY = [
  ["All", undefined],
  ["Familiar", "known"],
  ["New", "new"],
] as const;
const RADII_KM = [0.5, 1, 2, 5, 10, 25];

interface Props {
  request: RecommendRequest;
  updateRequest: (change: RecommendRequest) => void;
  zone: string | null | undefined;
  hasOrigin: boolean;
}

export function Filters({ request, updateRequest, zone, hasOrigin }: Props) {
  const categories = useLoad(api.categories).data ?? [];
  const { at, only, category, radius_km } = request;
  return (
    <div class="filters">
      <fieldset class="segments" aria-label="Familiar or new">
        {FAMILIARITY.map(([name, value]) => (
          <button
            key={name}
            type="button"
            aria-pressed={only === value}
            onClick={() => updateRequest({ only: value })}
          >
            {name}
          </button>
        ))}
      </fieldset>
      <TimeChip
        at={at ?? undefined}
        zone={zone}
        question="When are you going?"
        verb="Show places"
        onChange={(time) => updateRequest({ at: time })}
      />
      <select
        class={`chip ${category ? "on" : ""}`}
        aria-label="Category"
        value={category ?? ""}
        onChange={(event) => updateRequest({ category: event.currentTarget.value || undefined })}
      >
        <option value="">Category</option>
        {category && !categories.some((one) => one.category === category) && (
          <option value={category}>{category}</option>
        )}
        {categories
          .map((one) => ({ value: one.category, label: one.label ?? one.category }))
          .sort((a, b) => a.label.localeCompare(b.label))
          .map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
      </select>
      <select
        class={`chip ${radius_km ? "on" : ""}`}
        aria-label="Distance"
        disabled={!hasOrigin}
        value={radius_km ?? ""}
        onChange={(event) =>
          updateRequest({ radius_km: Number(event.currentTarget.value) || undefined })
        }
      >
        <option value="">Distance</option>
        {RADII_KM.map((km) => (
          <option key={km} value={km}>{`≤ ${km} km`}</option>
        ))}
      </select>
    </div>
  );
}
