/** The routes that the screens use, for the user who is signed in. */
import { link, me, server, uploading } from "./client";
import { withListId } from "./guide";
import type * as T from "./types";

export const api = {
  session: () => server.get("/session"),
  overview: () => me().get(""),
  erase: () => me().delete(""),
  exportUrl: () => link("/v1/users/{user}/export"),
  calendarUrl: () => link("/v1/users/{user}/forecast.ics"),

  // `now` is by the clock that times check-ins, so one counts even if that clock runs fast.
  recommend: async (request: T.RecommendRequest) => {
    const body = { ...request, exclude_current: !request.at, now: new Date().toISOString() };
    return withListId(await me().post("/recommendations", { body }));
  },
  categories: () => me().all("/category-labels"),
  search: async (body: T.Search) => (await server.post("/place-search", { body })).items,
  sample: async (near: T.LatLon, radius_km: number) =>
    (await server.post("/place-sample", { body: { near, radius_km } })).items,
  addPlace: (name: string, [lat, lon]: T.LatLon) =>
    me().post("/places", { body: { name, lat, lon } }),
  dismiss: (place_id: string) => me().post("/dismissals", { body: { place_id } }),
  undismiss: (place_id: string) => me().delete("/dismissals/{place_id}", { place_id }),
  dismissed: () => me().all("/dismissals"),

  checkIn: (checkIn: T.CheckIn) => me().post("/visits", { body: [checkIn] }),
  takeBackCheckIn: ({ place_id, time }: T.CheckIn) =>
    me().post("/check-ins/removal", { body: { place_id, time } }),
  sources: (visit_id: string) => me().all("/visits/{visit_id}/sources", { visit_id }),
  correctVisit: (visit_id: string, place_id: string, scope: T.Scope) =>
    me().patch("/visits/{visit_id}", { visit_id, body: { place_id, scope } }),
  correctMode: (time: string, mode: T.Way) =>
    me().post("/mode-corrections", { body: { time, mode } }),
  deleteVisit: (visit_id: string) => me().delete("/visits/{visit_id}", { visit_id }),
  previewSpan: (since: string, until: string) => me().get("/history", { since, until }),
  deleteSpan: (since: string, until: string) => me().delete("/history", { since, until }),
  edits: () => me().all("/edits"),
  undoEdit: (edit_id: string) => me().delete("/edits/{edit_id}", { edit_id }),
  timeSpent: (since: string, until: string) =>
    me().all("/time-spent", { since, until, by: "place" }),
  summary: (since: string, until: string) => me().get("/summary", { since, until }),
  trips: (since: string, until: string) => me().all("/trips", { since, until }),
  visits: () => me().all("/visits"),
  visitsAt: (place_id: string, since?: string, until?: string) =>
    me().all("/visits", { place_id, since, until }),
  searchVisits: async (text: string, n: number) =>
    (await me().post("/visit-search", { body: { text, n } })).items,
  day: (day: string) => me().get("/days/{day}", { day }),

  areas: () => me().all("/areas"),
  editArea: (area_id: string, body: { name?: string; hidden?: boolean }) =>
    me().patch("/areas/{area_id}", { area_id, body }),
  routines: () => me().all("/routines"),
  forecast: () => me().all("/forecast"),
  soon: () => me().all("/forecast", { days: 3, n: 1 }),

  tokens: () => me().all("/tokens"),
  issue: (kind: "device" | "link", label = "") => me().post("/tokens", { body: { kind, label } }),
  madeBy: (made_by: string) => me().all("/tokens", { made_by }),
  revoke: (token_id: string, with_made = false) =>
    me().delete("/tokens/{token_id}", { token_id, with_made }),
  signOutElsewhere: (with_made: boolean) => me().delete("/sessions", { with_made }),

  startImport: (
    file: File,
    choices: T.ImportChoices,
    sent: (share: number) => void,
    cancel: AbortSignal,
  ) =>
    me(uploading(file, sent, cancel)).post("/imports", { name: file.name, ...choices, body: file }),
  uploads: () => me().all("/uploads", { with_ended: true }),
  job: (job_id: string) => server.get("/imports/{job_id}", { job_id }),
  imports: () => me().all("/imports"),
  undoImport: (job_id: string) => server.delete("/imports/{job_id}", { job_id }),

  notifications: () => me().get("/notifications"),
  changeNotifications: (body: T.NotificationChanges) => me().patch("/notifications", { body }),
  testNotifications: async () => (await me().post("/notifications/test")).items,
  changeTopic: () => me().post("/notifications/ntfy-topic"),
  subscriptions: () => me().all("/push-subscriptions"),
  endSubscription: (subscription_id: string) =>
    me().delete("/push-subscriptions/{subscription_id}", { subscription_id }),
  unsubscribe: (endpoint: string) =>
    me().post("/push-subscriptions/removal", { body: { endpoint } }),
};
