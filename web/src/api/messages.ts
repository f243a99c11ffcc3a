/** The server writes its errors for programmers. These are the words for a user of the app. */
import { ApiError } from "nextstop-client";

const NO_POSITION = "nextstop does not know where you are. Use your location, and try again.";
const BAD_TIME = "That date or time cannot be used. Choose another.";
const BY_FIELD: Record<string, string> = {
  radius_km: NO_POSITION,
  near: NO_POSITION,
  ...Object.fromEntries(["at", "day", "since", "start", "until"].map((one) => [one, BAD_TIME])),
};

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return "Something went wrong.";
  if (!(error instanceof ApiError)) return error.message;
  const { status, field = "", message } = error;
  if (status === 404 && field === "near") return "No town or area of that name has places here.";
  if (status === 404 && field === "place_id") return "That place is not known, or no longer is.";
  if (status !== 422) return message;
  const [, area] = /^(.+) names none of the user's areas/.exec(message) ?? [];
  if (area) return `${area} names none of your areas. You can name them in History.`;
  return BY_FIELD[field] ?? message;
}

/** Without the sentences about options of the command line. */
export const forPhones = (text: string) =>
  text
    .split(/(?<=\.) (?=[A-Z])/)
    .map((one, index) => (index ? one : one.replace(/[;:,] [^;:]*[ (]--[a-z].*$/, ".")))
    .filter((one) => !/[ (]--[a-z]/.test(one))
    .join(" ");
