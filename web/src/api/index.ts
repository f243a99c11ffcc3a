/** The routes that the screens use, for the user who is signed in. */
import { user } from "../lib/state";
import { all, call, pathOf, upload } from "./client";
import type * as T from "./types";

type Items<Item> = { items: Item[] };
type Search = { text?: string; near?: T.LatLon; limit: number };

const id = encodeURIComponent;
const userPath = (path = "") => pathOf(user.value ?? "") + path;
const span = (since: string, until: string) => new URLSearchParams({ since, until });
const itemsOf = <Item>(reply: Items<Item>) => reply.items;

export const api = {
  session: () => call<T.Token>("GET", "/session"),
  overview: () => call<T.Overview>("GET", userPath()),
  erase: () => call("DELETE", userPath()),
  exportUrl: () => `/v1${userPath("/export")}`,
  calendarUrl: () => `/v1${userPath("/forecast.ics")}`,

  // `now` is by the clock that times check-ins, so one counts even if that clock runs fast.
  recommend: (request: T.RecommendRequest) =>
    call<Items<T.Recommendation>>("POST", userPath("/recommendations"), {
      ...request,
      exclude_current: !request.at,
      now: new Date().toISOString(),
    }).then(itemsOf),
  categories: () => all<T.LabelledCategory>(userPath("/category-labels")),
  search: (search: Search) => call<Items<T.Place>>("POST", "/place-search", search).then(itemsOf),
  sample: (near: T.LatLon, radius_km: number) =>
    call<Items<T.Place>>("POST", "/place-sample", { near, radius_km }).then(itemsOf),
  addPlace: (name: string, [lat, lon]: T.LatLon) =>
    call<T.Place>("POST", userPath("/places"), { name, lat, lon }),
  dismiss: (place_id: string) => call("POST", userPath("/dismissals"), { place_id }),
  undismiss: (place: string) => call("DELETE", userPath(`/dismissals/${id(place)}`)),
  dismissed: () => all<T.Place>(userPath("/dismissals")),

  checkIn: (checkIn: T.CheckIn) => call("POST", userPath("/visits"), [checkIn]),
  takeBackCheckIn: ({ place_id, time }: T.CheckIn) =>
    call("POST", userPath("/check-ins/removal"), { place_id, time }),
  sources: (visit: string) => all<T.Source>(userPath(`/visits/${id(visit)}/sources`)),
  correctVisit: (visit: string, place_id: string) =>
    call<T.Reply<"VisitCorrection">>("PATCH", userPath(`/visits/${id(visit)}`), { place_id }),
  deleteVisit: (visit: string) => call("DELETE", userPath(`/visits/${id(visit)}`)),
  previewSpan: (since: string, until: string) =>
    call<T.SpanContents>("GET", userPath(`/history?${span(since, until)}`)),
  deleteSpan: (since: string, until: string) =>
    call("DELETE", userPath(`/history?${span(since, until)}`)),
  edits: () => all<T.Edit>(userPath("/edits")),
  undoEdit: (edit: string) => call("DELETE", userPath(`/edits/${id(edit)}`)),
  timeSpent: (since: string, until: string) =>
    all<T.TimeSpent>(userPath(`/time-spent?${span(since, until)}`)),
  day: (day: string) => call<T.Day>("GET", userPath(`/days/${id(day)}`)),

  areas: () => all<T.Area>(userPath("/areas")),
  editArea: (area: string, change: { name?: string; hidden?: boolean }) =>
    call("PATCH", userPath(`/areas/${id(area)}`), change),
  routines: () => all<T.Routine>(userPath("/routines")),
  forecast: () => all<T.Arrival>(userPath("/forecast")),

  tokens: () => all<T.Token>(userPath("/tokens")),
  issue: (kind: "device" | "link", label = "") =>
    call<T.IssuedToken>("POST", userPath("/tokens"), { kind, label }),
  madeBy: (token: string) => all<T.Token>(userPath(`/tokens?made_by=${id(token)}`)),
  revoke: (token: string, withMade = false) =>
    call("DELETE", userPath(`/tokens/${id(token)}?with_made=${withMade}`)),
  signOutElsewhere: (withMade: boolean) =>
    call("DELETE", userPath(`/sessions?with_made=${withMade}`)),

  startImport: (file: File, choices: T.ImportChoices, sent: (share: number) => void) =>
    upload<T.Job>(
      userPath(`/imports?${new URLSearchParams({ name: file.name, ...choices })}`),
      file,
      sent,
    ),
  uploads: () => all<T.Job>(userPath("/uploads?with_ended=true")),
  job: (job: string) => call<T.Job>("GET", `/imports/${id(job)}`),
  imports: () => all<T.Import>(userPath("/imports")),
  undoImport: (job: string) => call<T.Reply<"UndoneImport">>("DELETE", `/imports/${id(job)}`),

  notifications: () => call<T.Notifications>("GET", userPath("/notifications")),
  changeNotifications: (changes: T.NotificationChanges) =>
    call("PATCH", userPath("/notifications"), changes),
  testNotifications: () =>
    call<Items<T.PushResult>>("POST", userPath("/notifications/test")).then(itemsOf),
  changeTopic: () => call("POST", userPath("/notifications/ntfy-topic")),
  subscriptions: () => all<T.Subscribed>(userPath("/push-subscriptions")),
  endSubscription: (one: string) => call("DELETE", userPath(`/push-subscriptions/${id(one)}`)),
  unsubscribe: (endpoint: string) =>
    call("POST", userPath("/push-subscriptions/removal"), { endpoint }),
};
