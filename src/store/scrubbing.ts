import { type Turns, turnsOf } from '../runtime/turns.js';
import type { Store } from './store.js';

const RETRY_MS = 30_000;

const queues = new WeakMap<Store, Turns>();

/** Scrubs, if any purge still waits for that. Purges that come together share one scrub. */
export function payOwedScrubs(store: Store): Promise<void> {
  return turnsOf(queues, store).take(async () => {
    const owed = await store.owedScrubs();
    if (owed.length === 0) return;
    await store.scrub();
    await store.settleScrubs(owed);
  });
}

/** Finishes the scrubs that a crash, a full disk or a long reader cut short. Gives the way to stop. */
export function keepScrubbing(store: Store): () => Promise<void> {
  const attempt = () =>
    payOwedScrubs(store).catch((error: Error) => {
      process.emitWarning(`Purged bytes may still be in the database's files; trying again soon. ${error.message}`);
    });
  let latest = attempt();
  const timer = setInterval(() => {
    latest = attempt();
  }, RETRY_MS).unref();
  return () => {
    clearInterval(timer);
    return latest;
  };
}
