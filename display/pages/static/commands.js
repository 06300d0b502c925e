// Sending commands one at a time, and saying how each ended.

import { byId, mark, write } from "./dom.js";
import { ask } from "./live.js";

const TIMEOUT_MS = 5000;
const FOLLOW_MS = 100;

export const stationNumber = Number(new URLSearchParams(location.search).get("station") ?? 0);
export const api = `/api/operator/${stationNumber}`;

/** What the page is showing. A command goes to that daemon and no other. */
export const shown = { status: null, pending: null };
let [queue, cancelled] = [Promise.resolve(), false];

export function tell(text, failed = false) {
  write(byId("outcome"), text);
  mark(byId("outcome"), "failed", failed);
}

async function run(command, quiet) {
  try {
    let job = await ask(`${api}/command`, command, TIMEOUT_MS);
    while (job.state === "running") {
      await new Promise((resume) => setTimeout(resume, FOLLOW_MS));
      job = await ask(`${api}/command`, { command: "job", id: job.id }, TIMEOUT_MS);
    }
    if (command.command === "cancel") return true; // the job's own sender tells of its end
    if (job.state !== "done" || !quiet) tell(job.message, job.state !== "done");
    return job.state === "done";
  } catch (error) {
    tell(error.status ? error.message : "The display did not answer. Check whether the command took effect.", true);
    return false;
  }
}

const addressed = (command) => ({ ...command, boot_id: shown.status?.boot_id ?? "" });

/** For what may happen during another job. Later commands wait for it: a simulated probe takes a moment to land. */
export function sendNow(command, quiet = true) {
  const done = run(addressed(command), quiet);
  queue = Promise.all([queue, done]);
  return done;
}

/** After those already sent, without holding up the buttons. */
export function sendQuietly(command, quiet = true) {
  const full = addressed(command);
  return (queue = queue.then(() => run(full, quiet)));
}

/** In order, until one fails or is cancelled. The buttons are off meanwhile, so a double tap sends them once. */
export async function send(...commands) {
  if (shown.pending) return false;
  tell("");
  [shown.pending, cancelled] = [commands.at(-1).command, false];
  let done = true;
  for (const command of commands) done &&= !cancelled && (await sendQuietly(command, false));
  shown.pending = null;
  return done;
}

/** The job on the screen may be a step's auto-exposure that has just ended, so a step's cancel names no job. */
export function cancel() {
  cancelled = true;
  sendNow({ command: "cancel", id: shown.pending === "measure" ? null : shown.status?.job?.id });
}
