import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { digestOf } from '../../src/skill/version.js';
import { freshDatabase } from '../database.js';
import { skills } from '../harness.js';
import { spawnServer } from '../processes.js';
import { expectSoundStore, expectVerified, expectWholeReleases, startPublishers } from './load.js';

const ROUNDS = Number(process.env.SKILLDEPOT_TEST_KILL_ROUNDS ?? 2);

/** Leaks, purges and collects in a tenant of its own until the server is gone, so that kills land in sweeps too. */
async function keepSweeping(tenant, round) {
  const erased = [];
  const steps = (secret) => [
    () => tenant.upload({ ...skills('leaky'), 'leaky/login.txt': secret }),
    () => tenant.upload(skills('leaky')),
    () => tenant.api('POST', '/purge', { body: { digest: digestOf(secret) } }),
    () => tenant.api('POST', '/gc', { body: { keep: 1 } }),
  ];
  for (;;) {
    const secret = `secret ${erased.length} of round ${round}.`;
    for (const step of steps(secret)) {
      const answer = await step().catch(() => undefined);
      if (!answer) return erased;
      expect(answer.status, answer.text).toBeLessThan(300);
    }
    erased.push(secret);
  }
}

it(`loses no acknowledged release and shows no half one, over ${ROUNDS} kills`, {
  timeout: ROUNDS * 60_000,
}, async () => {
  const { env: store, drop } = await freshDatabase();
  // Each slot starts a thread, in every round.
  const env = { ...store, SKILLDEPOT_MAX_CONCURRENT_UPLOADS: '2' };
  let server = await spawnServer(env);
  onTestFinished(() => server.stop('SIGKILL').then(drop));
  await server.createTenant({ slug: 'busy' });
  await server.createTenant({ slug: 'swept' });
  const seen = { acknowledged: 0, releases: 0, purges: 0 };

  for (let round = 0; round < ROUNDS; round++) {
    const publishers = startPublishers(server.tenant('busy'), 3);
    const sweeping = keepSweeping(server.tenant('swept'), round);
    await publishers.waitFor(3);
    await sleep((round * 137) % 500);
    await server.stop('SIGKILL');
    const [erased] = await Promise.all([sweeping, publishers.stop()]);

    server = await spawnServer(env);
    const tenant = server.tenant('busy');
    seen.releases = await expectWholeReleases(tenant, publishers.acknowledged, seen.releases);
    await expectVerified(tenant);
    expectSoundStore(env);
    if (!env.SKILLDEPOT_DATABASE_URL) {
      const files = ['skilldepot.db', 'skilldepot.db-wal'].map((name) =>
        readFileSync(join(env.SKILLDEPOT_DATA_DIR, name)),
      );
      expect(erased.filter((secret) => files.some((bytes) => bytes.includes(secret)))).toEqual([]);
    }
    // So that a late round takes no longer than an early one.
    expect((await tenant.api('POST', '/gc', { body: { keep: 5 } })).status).toBe(200);
    seen.acknowledged += publishers.acknowledged.size;
    seen.purges += erased.length;
  }
  if (process.env.SKILLDEPOT_TEST_KILL_ROUNDS) console.log(`${ROUNDS} kills:`, seen);
});
