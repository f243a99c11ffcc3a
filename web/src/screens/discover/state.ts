/** What the user has chosen in Discover, which lasts from one screen to the next. */
import { friends } from "../../api/friends";
import { listOf } from "../../lib/format";
import type { Destination } from "../../lib/kinds";
import { tabSignal } from "../../lib/stored-signal";
import { toast } from "../../ui/toast";

export type Tag = [key: string, value: string | number];
export interface Choices {
  text: string;
  kinds: Destination[];
  tags: Tag[];
  openOnly: boolean;
}

export const NO_CHOICES: Choices = { text: "", kinds: [], tags: [], openOnly: false };
export const choices = tabSignal("choices", NO_CHOICES);
/** The friends who come along. */
export const group = tabSignal<string[]>("group", []);

/** The group, without anyone who has ended the friendship since it was chosen. */
export async function stillFriends(): Promise<string[]> {
  if (!group.peek().length) return [];
  const names = (await friends.list()).flatMap((one) => (one.state === "friend" ? one.user : []));
  const gone = group.peek().filter((name) => !names.includes(name));
  if (gone.length) {
    group.value = group.peek().filter((name) => names.includes(name));
    toast(`You are no longer friends with ${listOf(gone)}, so this is without them.`);
  }
  return group.peek();
}
