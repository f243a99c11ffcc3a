/** Asking in words, what was understood, and the filters that can be tapped. */
import { guide, type Wish } from "../../api/guide";
import type { LatLon } from "../../api/types";
import { capitalise } from "../../lib/format";
import { useLoad } from "../../lib/hooks";
import { DESTINATIONS, KIND_NAMES } from "../../lib/kinds";
import { tagText } from "../../places/facts";
import { Chip, RemovableChip } from "../../ui/chips";
import { TextBox } from "../../ui/text-box";
import { type Choices, choices, NO_CHOICES, type Tag } from "./state";

const [NEARBY_KM, MOST_TAGS, MOST_OF_A_KEY] = [2, 14, 5];

const choose = (change: Partial<Choices>) => (choices.value = { ...choices.value, ...change });
const isSame = (a: Tag, b: Tag) => a[0] === b[0] && a[1] === b[1];

/** Elsewhere than in Discover, a question starts afresh. */
export function AskBox({ isInDiscover }: { isInDiscover?: boolean }) {
  function ask(text: string) {
    choose(isInDiscover ? { text } : { ...NO_CHOICES, text });
    if (!isInDiscover) location.hash = "#/discover";
  }
  return (
    <TextBox
      label="Ask for a place"
      hint="Try “vegan lunch near work”"
      verb="Ask"
      text={isInDiscover ? choices.value.text : ""}
      onSend={ask}
    />
  );
}

export function dropWish(wish: Wish, understood: Wish[]): void {
  const { text } = choices.value;
  const others = understood.filter((one) => one.words !== wish.words).map((one) => one.words);
  // Cutting keeps the words between the others, but is safe only where there is one match.
  const parts = text.split(wish.words);
  const left = parts.length === 2 && others.length > 1 ? parts.join(" ") : others.join(" ");
  choose({ text: left.replace(/\s+/g, " ").trim() });
}

export function Understood({ wishes }: { wishes: Wish[] }) {
  return wishes.length ? (
    <fieldset class="chips wrapped" aria-label="Understood">
      {wishes.map((wish) => (
        <RemovableChip
          key={wish.words + wish.meaning}
          text={capitalise(wish.meaning)}
          idle={wish.note !== null}
          onRemove={() => dropWish(wish, wishes)}
        />
      ))}
    </fieldset>
  ) : null;
}

async function tagsNear(near: LatLon | string, kinds: Choices["kinds"]): Promise<Tag[]> {
  const asked = { near, radius_km: NEARBY_KM, kinds: kinds.length ? kinds : DESTINATIONS };
  const counts = (await guide.tagCounts(asked)).sort((a, b) => b.count - a.count);
  // Nobody asks for a place that is not step-free.
  const isWanted = ([key, value]: Tag) =>
    key !== "rating" && tagText(key, value) && (key !== "wheelchair" || value === "yes");
  const tags = counts.map(({ key, value }): Tag => [key, value ?? ""]).filter(isWanted);
  return tags
    .filter((tag) => tags.filter(([key]) => key === tag[0]).indexOf(tag) < MOST_OF_A_KEY)
    .slice(0, MOST_TAGS);
}

export function FilterChips({ near }: { near: LatLon | string | undefined }) {
  const { kinds, tags, openOnly } = choices.value;
  const found = useLoad(async () => (near ? tagsNear(near, kinds) : []), [near, kinds]).data ?? [];
  const offered = [...tags.filter((one) => !found.some((tag) => isSame(tag, one))), ...found];
  return (
    <>
      <fieldset class="chips" aria-label="Filters">
        <Chip text="Open now" on={openOnly} onClick={() => choose({ openOnly: !openOnly })} />
        {DESTINATIONS.map((kind) => (
          <Chip
            key={kind}
            text={KIND_NAMES[kind]}
            on={kinds.includes(kind)}
            onClick={() =>
              choose({
                kinds: DESTINATIONS.filter((one) => kinds.includes(one) !== (one === kind)),
              })
            }
          />
        ))}
      </fieldset>
      {offered.length > 0 && (
        <fieldset class="chips" aria-label="Tags nearby">
          {offered.map((tag) => {
            const others = tags.filter((one) => !isSame(one, tag));
            const isOn = others.length < tags.length;
            return (
              <Chip
                key={tag.join()}
                text={tagText(...tag) ?? ""}
                on={isOn}
                onClick={() => choose({ tags: isOn ? others : [...tags, tag] })}
              />
            );
          })}
        </fieldset>
      )}
    </>
  );
}
