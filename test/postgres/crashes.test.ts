import { Client } from 'pg';
import { expect, it } from 'vitest';
import { OPERATOR_TOKEN, skills } from '../harness.js';
import { listen } from '../listening.js';
import { eventually, releaseNumbers, untilReady, upTo, useCluster, useReplicas } from './fleet.js';

const cluster = useCluster({ own: true });
const fleet = useReplicas(cluster, 3);

let count = 0;

/** Publishes pairs of skills through every replica until stopped. */
function keepPublishing(slug) {
  const acknowledged = new Map();
  const refusals = new Set();
  let stopped = false;
  const loops = fleet.replicas.map(async (_, index) => {
    while (!stopped) {
      const name = `skill-${++count}`;
      const tenant = fleet.replicas[index].tenant(slug);
      const answer = await tenant.upload(skills(`${name}-a`, `${name}-b`)).catch(() => undefined);
      if (answer?.status === 201) acknowledged.set(name, answer.body.release);
      else if (answer) refusals.add(answer.status);
      if (answer?.status !== 201) await new Promise((resolve) => setTimeout(resolve, 50));
    }
  });
  return {
    acknowledged,
    refusals,
    async more(releases) {
      const wanted = acknowledged.size + releases;
      await eventually(() => expect(acknowledged.size).toBeGreaterThanOrEqual(wanted));
    },
    async stop() {
      stopped = true;
      await Promise.all(loops);
    },
  };
}

async function expectNothingLost(slug, acknowledged) {
  expect(new Set(acknowledged.values()).size).toBe(acknowledged.size);
  for (const replica of fleet.replicas) {
    const [numbers, paths] = [await releaseNumbers(replica.tenant(slug)), await replica.tenant(slug).paths()];
    expect(numbers).toEqual(upTo(numbers.length));
    // No release is there by half.
    expect(paths).toHaveLength(numbers.length * 2);
    expect(paths).toEqual(expect.arrayContaining([...acknowledged.keys()].map((name) => `${name}-b`)));
  }
}

it('loses nothing, and holds up nobody, where a replica is killed in the middle of a commit', async () => {
  const [{ slug }] = await fleet.createTenant();
  const publishing = keepPublishing(slug);
  await publishing.more(6);
  await publishing.stop();

  // The release's row is written by then, and its placements wait for this lock.
  const blocker = new Client(fleet.database.env.SKILLDEPOT_DATABASE_URL);
  await blocker.connect();
  await blocker.query('begin; lock table placements in share mode');
  const cutShort = fleet.replicas[0]
    .tenant(slug)
    .upload(skills('half'))
    .catch(() => 'no answer');
  const waiting =
    "select 1 from pg_locks where not granted and relation = 'placements'::regclass and mode = 'RowExclusiveLock'";
  await eventually(async () => expect(await fleet.sql(waiting)).toHaveLength(1));
  await fleet.replicas[0].stop('SIGKILL');
  await blocker.end();
  expect(await cutShort).toBe('no answer');

  fleet.replicas[0] = await fleet.spawn(0);
  const after = keepPublishing(slug);
  await after.more(6);
  await fleet.replicas[1].stop('SIGKILL');
  await after.more(6);
  await after.stop();
  fleet.replicas[1] = await fleet.spawn(1);
  await expectNothingLost(slug, new Map([...publishing.acknowledged, ...after.acknowledged]));
  expect([...publishing.refusals, ...after.refusals]).toEqual([]);
});

it.each(['fast', 'crash'])('loses no acknowledged release where PostgreSQL stops (%s) under writes', async (mode) => {
  // The server's own connections must turn this on again.
  await fleet.sql('alter role skilldepot set synchronous_commit = off');
  const [{ slug }] = await fleet.createTenant();
  const publishing = keepPublishing(slug);
  await publishing.more(9);
  await cluster.stop(mode);
  await eventually(() => expect(publishing.refusals).toContain(503));
  await cluster.start();
  await untilReady(...fleet.replicas);
  await publishing.more(9);
  await publishing.stop();
  await expectNothingLost(slug, publishing.acknowledged);
  expect([...publishing.refusals]).toEqual([503]);
});

it('serves from memory, refuses the rest, keeps its streams and recovers while PostgreSQL is stopped', async () => {
  const [tenant, other] = await fleet.createTenant({ files: skills('warm', 'cold') });
  const { token } = await tenant.token('publish');
  const read = (name) => tenant.mcp('resources/read', { uri: `skill://${name}/SKILL.md` }, { token });
  const streams = [await listen(tenant.mcpUrl(), token), await listen(tenant.mcpUrl(), OPERATOR_TOKEN)];
  const before = await read('warm');
  const { url, output } = fleet.replicas[0];
  const logged = output.stdout.length;

  await cluster.stop();
  expect((await fetch(`${url}/readyz`)).status).toBe(503);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect((await read('warm')).body.result.contents).toEqual(before.body.result.contents);
  const unknownToken = await tenant.mcp('skills/list', {}, { token: 'skd_never-seen' });
  for (const { status, body, headers } of [
    await read('cold'),
    await tenant.upload(skills('new'), { token }),
    unknownToken,
  ])
    expect([status, body.code, headers.get('retry-after')]).toEqual([503, 'database-unavailable', '2']);
  // Long enough for the streams' access to be checked again.
  await new Promise((resolve) => setTimeout(resolve, 1200));

  await cluster.start();
  await untilReady(...fleet.replicas);
  expect((await read('cold')).status).toBe(200);
  expect((await other.upload(skills('new'))).status).toBe(201);
  for (const stream of streams) {
    expect((await stream.next()).method).toBe('notifications/resources/list_changed');
    await stream.close();
  }
  expect(output.stdout.slice(logged)).toMatch(/the database is away[\s\S]*the database is back/);
  expect(output.stdout + output.stderr).not.toContain(new URL(cluster.url).password);
});
