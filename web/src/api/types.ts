/** Short names for the API's records. Times are ISO 8601 with the offset of the place. */
import type { Body, Reply } from "nextstop-client";

export type Area = Reply<"Area">;
export type Arrival = Reply<"Arrival">;
export type Day = Reply<"Day">;
export type Edit = Reply<"Edit">;
export type Import = Reply<"Import">;
export type IssuedToken = Reply<"Issued">;
export type Job = Reply<"Job">;
export type Leg = Reply<"Leg">;
export type Notifications = Reply<"NotificationSettings">;
export type Overview = Reply<"Overview">;
export type Place = Reply<"Place">;
export type PushResult = Reply<"PushResult">;
export type Recommendation = Reply<"Recommendation">;
export type Routine = Reply<"Routine">;
export type SessionCheck = Reply<"SessionCheck">;
export type Source = Reply<"Source">;
export type SpanContents = Reply<"SpanContents">;
export type Stay = Reply<"Stay">;
export type Subscribed = Reply<"Subscribed">;
export type Summary = Reply<"Summary">;
export type TimeSpent = Reply<"TimeSpent">;
export type Token = Reply<"Token">;
export type Trip = Reply<"Trip">;
export type Visit = Reply<"Visit">;

export type CheckIn = Body<"post", "/v1/users/{user}/visits">[number];
export type Fix = Body<"post", "/v1/users/{user}/fixes">[number] & { accuracy_m: number };
export type ImportChoices = { date_order?: "dmy" | "mdy"; timezone?: string };
export type NotificationChanges = Body<"patch", "/v1/users/{user}/notifications">;
export type RecommendRequest = Body<"post", "/v1/users/{user}/recommendations">;
export type Scope = "visit" | "spot";
export type Way = Leg["mode"] | NonNullable<Leg["detail"]>;
export type Search = Body<"post", "/v1/place-search">;

export type LatLon = [lat: number, lon: number];
export type Kind = NonNullable<Place["kind"]>;
export type Position = Pick<Place, "lat" | "lon">;
export type NamedPosition = Position & Pick<Place, "name" | "category" | "kind" | "label">;
export type Habit = Pick<Routine, keyof Routine & keyof Arrival>;
