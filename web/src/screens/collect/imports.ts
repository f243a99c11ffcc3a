/** Imports run outside the screen, and the server keeps their state, so a reload loses nothing. */
import { computed, signal } from "@preact/signals";
import { api } from "../../api";
import { ApiError, messageOf } from "../../api/client";
import type { ImportChoices, Job } from "../../api/types";
import { refresh, user } from "../../lib/state";
import { storedSignal } from "../../lib/stored-signal";

const POLL_MS = 700;
const SHOWN = 5;

export interface Upload extends Partial<Job> {
  name: string;
  state: Job["state"];
  /** Missing after a reload. */
  file?: File;
  choices?: ImportChoices;
}

/** Those that the server has not yet taken. */
const local = signal<Upload[]>([]);
const jobs = signal<Job[]>([]);
const sent = new Map<string, Pick<Upload, "file" | "choices">>();
const sending = new Map<File, AbortController>();
const dismissed = storedSignal("dismissed-imports");

export const isOver = ({ state }: Pick<Job, "state">) => state === "done" || state === "failed";

/** Newest first. A failure makes way for a later try with the same name. */
export const uploads = computed(() => {
  const arriving = local.value.filter(({ state }) => state === "running");
  const known = jobs.value
    .filter(({ name, state }) => !(state === "waiting" && arriving.some((x) => x.name === name)))
    .flatMap((job): Upload[] => (job.name ? [{ ...job, name: job.name, ...sent.get(job.id) }] : []))
    .reverse();
  const all = [...local.value, ...known];
  return all
    .filter((one, i) => one.state !== "failed" || all.findIndex((x) => x.name === one.name) === i)
    .filter(({ id }) => !id || !dismissed.value?.includes(id))
    .filter((one, i) => i < SHOWN || !isOver(one) || one.file);
});

export function dismiss(upload: Upload): void {
  local.value = local.value.filter((one) => one !== upload);
  const ids = jobs.value.map(({ id }) => id);
  const gone = ids.filter((id) => id === upload.id || dismissed.value?.includes(id));
  dismissed.value = gone.join() || null;
}

export async function cancel({ id, file }: Upload): Promise<void> {
  if (id) return void (await api.undoImport(id));
  if (file) sending.get(file)?.abort();
  local.value = local.value.filter((one) => one.file !== file);
}

async function loadJobs(): Promise<void> {
  const known = sent.size;
  const [found, stored] = await Promise.all([api.uploads(), api.imports()]);
  if (sent.size !== known) return; // the list may lack an upload that has just arrived
  const ended = (job: Job) =>
    jobs.value.some(({ id, state }) => id === job.id && state !== job.state);
  const hasEnded = found.some((job) => isOver(job) && ended(job));
  const isUndone = (job: Job) =>
    job.state === "done" && job.added > 0 && !ended(job) && !stored.some(({ id }) => id === job.id);
  jobs.value = found.filter((job) => !isUndone(job));
  if (hasEnded) refresh();
}

let watching: Promise<void> | undefined;

/** Follows the server's jobs until all are over. */
export function watchImports(): Promise<void> {
  watching ??= (async () => {
    for (;;) {
      const error = await loadJobs().catch((thrown) => thrown);
      const isFinal = error instanceof ApiError && ![0, 429, 503].includes(error.status);
      if (isFinal || jobs.value.every(isOver)) break;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    watching = undefined;
  })();
  return watching;
}

let queue = Promise.resolve();

/** One at a time, since the server lets only a few wait. */
export function importFiles(files: File[], choices: ImportChoices = {}): void {
  const added = files.map((file): Upload => ({ file, choices, name: file.name, state: "waiting" }));
  const names = added.map(({ name }) => name);
  local.value = [...added, ...local.value.filter((x) => !(isOver(x) && names.includes(x.name)))];
  const owner = user.value;
  for (const file of files) {
    queue = queue.then(() => (user.value === owner ? importFile(file, choices) : undefined));
  }
}

async function importFile(file: File, choices: ImportChoices): Promise<void> {
  const show = (change: Omit<Upload, "name">) => {
    const changed = { file, choices, name: file.name, ...change };
    local.value = local.value.map((one) => (one.file === file ? changed : one));
  };
  const drop = () => (local.value = local.value.filter((one) => one.file !== file));
  if (!local.value.some((one) => one.file === file)) return; // cancelled while it waited
  const stopper = new AbortController();
  sending.set(file, stopper);
  try {
    const report = (progress: number) => show({ state: "running", step: "Uploading", progress });
    const job = await api.startImport(file, choices, report, stopper.signal);
    sent.set(job.id, { file, choices });
    jobs.value = [...jobs.value.filter(({ id }) => id !== job.id), job];
    drop();
  } catch (error) {
    // The file may have arrived though the reply did not.
    const before = jobs.value.filter(isOver).map(({ id }) => id);
    await loadJobs().catch(() => {});
    const job = jobs.value.find(({ id, name }) => name === file.name && !before.includes(id));
    if (job && error instanceof ApiError && error.status === 0) {
      sent.set(job.id, { file, choices });
      drop();
      refresh();
    } else show({ state: "failed", error: messageOf(error) });
  }
  sending.delete(file);
  await watchImports();
}

// Leaving would cut an upload short. Once the server has the file, it goes on alone.
addEventListener("beforeunload", (event) => local.value.every(isOver) || event.preventDefault());
