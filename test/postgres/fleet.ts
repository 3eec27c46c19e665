import { afterAll, beforeAll, expect, vi } from 'vitest';
import { freshDatabase, queryPostgres } from '../database.js';
import { spawnServer } from '../processes.js';
import { startCluster } from './cluster.mjs';

/** Waits for what must come about unaided. How soon is the benchmark's business. */
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

export const untilReady = (...servers) =>
  eventually(async () => {
    for (const { url } of servers) expect((await fetch(`${url}/readyz`)).status).toBe(200);
  });

/** The cluster that the suite was given, or else (or with `own`, for a file that stops it) one for this file. */
export function useCluster({ own = false } = {}) {
  const cluster = { url: own ? undefined : process.env.SKILLDEPOT_TEST_POSTGRES_URL };
  beforeAll(async () => void (cluster.url || Object.assign(cluster, await startCluster())));
  afterAll(() => cluster.remove?.());
  return cluster;
}

/** Replicas as processes, started together on one empty database. They share no folder. */
export function useReplicas(cluster, count) {
  const fleet = {
    replicas: [],
    spawn: (index) =>
      spawnServer({
        ...fleet.database.env,
        SKILLDEPOT_DATA_DIR: `${fleet.database.env.SKILLDEPOT_DATA_DIR}/${index}`,
        SKILLDEPOT_PUBLIC_URL: 'http://localhost:4820',
      }),
    sql: (text, values = undefined) => queryPostgres(fleet.database.env.SKILLDEPOT_DATABASE_URL, text, values),
    /** A new tenant, as each replica serves it. */
    async createTenant(options) {
      const { slug } = await fleet.replicas[0].createTenant(options);
      return fleet.replicas.map((replica) => replica.tenant(slug));
    },
  };
  beforeAll(async () => {
    fleet.database = await freshDatabase(cluster.url);
    fleet.replicas = await Promise.all(Array.from({ length: count }, (_, index) => fleet.spawn(index)));
  });
  afterAll(async () => {
    const codes = await Promise.all(fleet.replicas.map((replica) => replica.stop()));
    await fleet.database.drop();
    expect(codes).toEqual(Array(count).fill(0));
  });
  return fleet;
}

export const releaseNumbers = async (tenant) =>
  (await tenant.api('GET', '/releases?limit=1000')).body.items.map(({ release }) => release).reverse();

export const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
