/** The routes for discovering places, and for fetching a town's. */
import type { Body, Reply } from "nextstop-client";
import { me, server } from "./client";
import type { LatLon } from "./types";

export type Box = Reply<"Box">;
export type Feedback = Reply<"Feedback">;
export type PlannedStop = Reply<"PlannedStop">;
export type Town = Reply<"Town">;

export const guide = {
  discover: async (body: Body<"post", "/v1/users/{user}/discoveries">) =>
    (await me().post("/discoveries", { body })).items,
  plan: async (body: Body<"post", "/v1/users/{user}/plans">) =>
    (await me().post("/plans", { body })).items,
  place: (place_id: string) => server.get("/places/{place_id}", { place_id }),
  similar: async (place_id: string) =>
    (await server.get("/places/{place_id}/similar", { place_id })).items,

  feedback: () => me().all("/feedback"),
  addFeedback: (place_id: string, kind: Feedback["kind"]) =>
    me().post("/feedback", { body: { place_id, kind } }),
  removeFeedback: (place_id: string, kind: Feedback["kind"]) =>
    me().delete("/feedback/{place_id}", { place_id, kind }),

  towns: (near?: LatLon) => me().post("/towns", { body: { near } }),
  fetchPlaces: (box: Box) => me().post("/place-fetches", { body: { box } }),
};
