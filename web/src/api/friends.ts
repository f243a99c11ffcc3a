/** The routes for friends. */
import { user } from "../lib/state";
import { all, call, pathOf } from "./client";
import type { Place, Reply } from "./types";

export type Friend = Reply<"Friend">;
export type Invitation = Reply<"Invitation">;
export type NewInvitation = Reply<"NewInvitation">;
export type SharedRoutine = Reply<"SharedRoutine">;

const id = encodeURIComponent;
const userPath = (path: string) => pathOf(user.value ?? "") + path;

export const friends = {
  list: () => all<Friend>(userPath("/friends")),
  confirm: (friend: string) => call("PUT", userPath(`/friends/${id(friend)}`)),
  remove: (friend: string) => call("DELETE", userPath(`/friends/${id(friend)}`)),
  placesOf: (friend: string) => all<Place>(userPath(`/friends/${id(friend)}/places`)),
  sharedPlaces: (upcoming: boolean) => all<Place>(userPath(`/shared-places?upcoming=${upcoming}`)),
  hiddenPlaces: () => all<Place>(userPath("/unshared-places")),
  setHidden: (place: string, isHidden: boolean) =>
    call(isHidden ? "PUT" : "DELETE", userPath(`/unshared-places/${id(place)}`)),
  routines: () => all<SharedRoutine>(userPath("/shared-routines")),

  invite: () => call<NewInvitation>("POST", userPath("/invitations")),
  invitations: () => all<Invitation>(userPath("/invitations")),
  cancel: (invitation: string) => call("DELETE", userPath(`/invitations/${id(invitation)}`)),
  lookUp: (code: string) => call<Invitation>("POST", userPath("/invitation-lookup"), { code }),
  accept: (code: string) => call<Friend>("POST", userPath("/invitation-acceptance"), { code }),
};
