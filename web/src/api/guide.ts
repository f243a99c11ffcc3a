/** The routes for discovering places, for plans, and for fetching a town's places. */
import type { Body, Reply } from "nextstop-client";
import { link, me, server } from "./client";
import type { LatLon, Place, Recommendation } from "./types";

export type Box = Reply<"Box">;
export type Feedback = Reply<"Feedback">;
export type OpeningDay = Reply<"OpeningDay">;
export type PlannedStop = Reply<"PlannedStop">;
export type SavedPlan = Reply<"SavedPlan">;
export type Town = Reply<"Town">;
export type Wish = Reply<"Wish">;
export type PlanRequest = Body<"post", "/v1/users/{user}/plans">;
type Stops = Body<"post", "/v1/users/{user}/saved-plans">["stops"];

/** A place as a card shows it. A suggestion has the id of its list. */
export type Entry = Omit<Recommendation, "score" | "is_new" | "probability" | "boosted"> & {
  request_id?: string | null;
};

const MOST_FOUND = 1000;

export function withListId<List extends Reply<"Suggestions_Recommendation_">>(list: List) {
  return { ...list, items: list.items.map((one) => ({ ...one, request_id: list.request_id })) };
}

export const guide = {
  discover: (body: Body<"post", "/v1/users/{user}/discoveries">) =>
    me().post("/discoveries", { body }).then(withListId),
  similar: (place_id: string) =>
    server.get("/places/{place_id}/similar", { place_id }).then(withListId),
  tagCounts: async (body: Body<"post", "/v1/tag-counts">) =>
    (await server.post("/tag-counts", { body })).items,

  place: (place_id: string) => server.get("/places/{place_id}", { place_id }),
  openingDays: async (place_id: string, at?: string) =>
    (await server.get("/places/{place_id}/hours", { place_id, at })).items,
  /** Only a search says whether a place is open. */
  async asOfNow(places: Place[]): Promise<Place[]> {
    const among = places.filter((one) => one.opening_hours).map((one) => one.id);
    if (!among.length) return places;
    const body = { among, limit: MOST_FOUND };
    const found = (await server.post("/place-search", { body })).items;
    return places.map((place) => found.find(({ id }) => id === place.id) ?? place);
  },

  plan: async (body: PlanRequest) => (await me().post("/plans", { body })).items,
  savePlan: (stops: Stops, name: string) => me().post("/saved-plans", { body: { stops, name } }),
  savedPlans: () => me().all("/saved-plans"),
  deletePlan: (plan_id: string) => me().delete("/saved-plans/{plan_id}", { plan_id }),
  calendarOf: async (stops: Stops) => String(await me().post("/plan.ics", { body: { stops } })),
  calendarUrl: (id: string) =>
    link("/v1/users/{user}/saved-plans/{plan_id}/plan.ics").replace("{plan_id}", id),

  feedback: () => me().all("/feedback"),
  addFeedback: (place_id: string, kind: Feedback["kind"]) =>
    me().post("/feedback", { body: { place_id, kind } }),
  removeFeedback: (place_id: string, kind: Feedback["kind"]) =>
    me().delete("/feedback/{place_id}", { place_id, kind }),
  addEvents: (body: Body<"post", "/v1/users/{user}/events">) => me().post("/events", { body }),

  towns: (near?: LatLon) => me().post("/towns", { body: { near } }),
  fetchPlaces: (box: Box) => me().post("/place-fetches", { body: { box } }),
};
