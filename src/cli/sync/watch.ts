import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../client.js';
import { connectMcp } from '../mcp-client.js';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

/** Waiting will not bring back a token or a channel. A proxy's own 404, as during a deployment, has no code. */
const isFinal = (error: unknown): boolean =>
  error instanceof ApiError && [401, 403, 404].includes(error.status) && error.document.code !== undefined;

/** Syncs at once and after each change, until the stream ends. */
async function follow(mcpUrl: string, sync: () => Promise<void>): Promise<void> {
  const { client } = await connectMcp(mcpUrl, { era: 'modern' });
  try {
    let announce = (): void => {};
    client.setNotificationHandler('notifications/resources/list_changed', () => announce());
    // Listening comes first, so that no change falls between a sync and the stream.
    let ended = false;
    void (await client.listen({ resourcesListChanged: true })).closed.then(() => {
      ended = true;
      announce();
    });
    while (!ended) {
      const news = new Promise<void>((resolve) => {
        announce = resolve;
      });
      await sync();
      await news;
    }
  } finally {
    await client.close();
  }
}

/** Returns only by throwing. Where `sync` throws, it is tried again after a pause. */
export async function watch(mcpUrl: string, sync: () => Promise<void>, warn: (text: string) => void): Promise<never> {
  let pause = FIRST_PAUSE_MS;
  for (;;) {
    try {
      await follow(mcpUrl, async () => {
        await sync();
        pause = FIRST_PAUSE_MS;
      });
      warn('The connection ended. Reconnecting.');
    } catch (error) {
      if (isFinal(error)) throw error;
      warn(`${(error as Error).message.replace(/\.$/, '')}. Trying again.`);
    }
    // Spread out, since a restart sends every watcher back at once.
    await sleep(pause * (0.5 + Math.random() / 2));
    pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
  }
}
