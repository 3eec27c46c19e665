import { Thread } from '../runtime/thread.js';
import { Turns } from '../runtime/turns.js';
import type { ZipCall } from './zip-worker.js';

/** How many skills are in memory at once, however many are asked for. */
export const ZIP_LANES = 4;

const IDLE_MS = 1000;

const lanes = Array.from({ length: ZIP_LANES }, () => new Turns());
let nextLane = 0;
let unfinished = 0;
let thread: Thread<ZipCall> | undefined;
let idleTimer: NodeJS.Timeout | undefined;

function stopThread(): void {
  void thread?.stop();
  thread = undefined;
}

/** Zips on a thread that lives only while there is work. `prepare` reads the files, once it is this call's turn. */
export async function zipInTurn<Result>(prepare: () => Promise<ZipCall>): Promise<Result> {
  clearTimeout(idleTimer);
  unfinished++;
  nextLane = (nextLane + 1) % ZIP_LANES;
  try {
    return await (lanes[nextLane] as Turns).take(async () => {
      thread ??= new Thread('install/zip-worker.js');
      return thread.call<Result>(await prepare());
    });
  } finally {
    if (--unfinished === 0) idleTimer = setTimeout(stopThread, IDLE_MS);
  }
}
