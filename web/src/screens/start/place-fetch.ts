/** A fetch of places runs outside the screen, so it goes on while the user looks at another. */
import { signal } from "@preact/signals";
import { api } from "../../api";
import { ApiError, messageOf } from "../../api/client";
import { type Box, guide } from "../../api/guide";
import type { Job } from "../../api/types";
import { refresh } from "../../lib/state";

const POLL_MS = 700;

type Progress = Partial<Job> & Pick<Job, "state">;

export const placeFetch = signal<Progress | null>(null);
/** Goes up when places have come, which a list that holds still must show all the same. */
export const fetchesDone = signal(0);

export const isUnderWay = (job: Progress | null) =>
  job?.state === "waiting" || job?.state === "running";

/** The server answers a repeat with the same job, so a tap after a lost reply is safe. */
export const fetchPlaces = (box: Box) => follow(() => guide.fetchPlaces(box));

/** Picks up a fetch that began before this page, or on another device, unless it went well. */
export async function resumeFetch(): Promise<void> {
  const latest = (await api.uploads()).filter((job) => job.box).at(-1);
  if (latest && latest.state !== "done" && !placeFetch.value) await follow(async () => latest);
}

/** Its job then ends, which `follow` sees. */
export const cancelFetch = () => api.undoImport(placeFetch.value?.id ?? "");

async function follow(start: () => Promise<Job>): Promise<void> {
  if (isUnderWay(placeFetch.value)) return;
  placeFetch.value = { state: "waiting" };
  try {
    let job = await start();
    while (isUnderWay(job)) {
      placeFetch.value = job;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await api.job(job.id).catch((error) => {
        if (error instanceof ApiError && [0, 429, 503].includes(error.status)) return job;
        throw error;
      });
    }
    placeFetch.value = job;
    if (job.state !== "done") return;
    fetchesDone.value += 1;
    refresh();
  } catch (error) {
    placeFetch.value = { state: "failed", error: messageOf(error) };
  }
}
