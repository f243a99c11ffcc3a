/** The routes for friends. */
import type { Reply } from "nextstop-client";
import { me } from "./client";

export type Friend = Reply<"Friend">;
export type NewInvitation = Awaited<ReturnType<typeof friends.invite>>;

export const friends = {
  list: () => me().all("/friends"),
  confirm: (friend: string) => me().put("/friends/{friend}", { friend }),
  remove: (friend: string) => me().delete("/friends/{friend}", { friend }),
  placesOf: (friend: string) => me().all("/friends/{friend}/places", { friend }),
  sharedPlaces: (upcoming: boolean) => me().all("/shared-places", { upcoming }),
  hiddenPlaces: () => me().all("/unshared-places"),
  setHidden: (place_id: string, isHidden: boolean) =>
    isHidden
      ? me().put("/unshared-places/{place_id}", { place_id })
      : me().delete("/unshared-places/{place_id}", { place_id }),
  routines: () => me().all("/shared-routines"),

  invite: () => me().post("/invitations"),
  invitations: () => me().all("/invitations"),
  cancel: (invitation_id: string) => me().delete("/invitations/{invitation_id}", { invitation_id }),
  lookUp: (code: string) => me().post("/invitation-lookup", { body: { code } }),
  accept: (code: string) => me().post("/invitation-acceptance", { body: { code } }),
};
