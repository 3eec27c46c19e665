import { describe, expect, it } from 'vitest';
import { digestOf } from '../../src/skill/version.js';
import { skillMd, skills } from '../harness.js';
import { listen } from '../listening.js';
import { eventually, releaseNumbers, upTo, useCluster, useReplicas } from './fleet.js';

const fleet = useReplicas(useCluster(), 3);

const LIST_CHANGED = 'notifications/resources/list_changed';

async function muteNotifications() {
  const [{ source }] = await fleet.sql("select pg_get_functiondef('announce_change'::regproc) as source");
  expect(source).toContain('NOTIFY tenant_changes;');
  await fleet.sql(source.replace('NOTIFY tenant_changes;', ''));
  return () => fleet.sql(source);
}

describe.each([
  ['with notifications', async () => async () => {}],
  ['with every notification lost', muteNotifications],
])('three replicas, %s', (_, arrange) => {
  const test = (name, body) => it(name, async ({ onTestFinished }) => body(onTestFinished(await arrange())));

  test('a host that lists on one and reads on another gets matching bytes', async () => {
    const on = await fleet.createTenant();
    const { token } = await on[0].token('read');
    for (let round = 0; round < 12; round++) {
      const [writer, lister, reader] = [0, 1, 2].map((step) => on[(round + step) % 3]);
      const text = skillMd('notes', `Round ${round}.`);
      expect((await writer.upload({ 'notes/SKILL.md': text })).status).toBe(201);
      const [{ uri, digest }] = (await lister.mcp('skills/list', {}, { token })).body.result.skills[0].resources;
      const { contents } = (await reader.mcp('resources/read', { uri }, { token })).body.result;
      expect([digest, contents[0].text]).toEqual([digestOf(text), text]);
    }
  });

  test('listeners on all hear of a publish and a promotion, and a revocation ends them', async () => {
    const on = await fleet.createTenant({ files: skills('first') });
    await on[0].api('PUT', '/channels/stable', { body: { release: 1 } });
    const { id, token } = await on[0].token('read', { channels: ['latest', 'stable'] });
    const listenAll = (channel) => Promise.all(on.map((tenant) => listen(tenant.mcpUrl(channel), token)));
    const [latest, stable] = [await listenAll('latest'), await listenAll('stable')];

    await on[1].upload(skills('second'));
    for (const stream of latest) expect((await stream.next()).method).toBe(LIST_CHANGED);
    await on[2].api('PATCH', '/channels/stable', { body: { release: 2 } });
    for (const stream of stable) expect((await stream.next()).method).toBe(LIST_CHANGED);
    await on[0].api('DELETE', `/tokens/${id}`);
    for (const stream of [...latest, ...stable]) expect(await stream.untilEnd()).toEqual([]);
  });

  test('a revoked token is refused on its very next request, anywhere', async () => {
    const on = await fleet.createTenant({ files: skills('first') });
    const { id, token } = await on[0].token('read');
    const statuses = () => Promise.all(on.map(async (one) => (await one.mcp('skills/list', {}, { token })).status));
    expect(await statuses()).toEqual([200, 200, 200]);
    await on[0].api('DELETE', `/tokens/${id}`);
    expect(await statuses()).toEqual([401, 401, 401]);
  });

  test('a tenant that is deleted and created again keeps nothing of the old one', async () => {
    const [first, second] = await fleet.createTenant({ files: skills('old') });
    const { token } = await first.token('read');
    const stream = await listen(second.mcpUrl(), token);
    expect((await first.api('DELETE')).status).toBe(204);
    await fleet.createTenant({ slug: first.slug, files: skills('new') });
    expect(await second.paths()).toEqual(['new']);
    expect((await second.mcp('skills/list', {}, { token })).status).toBe(401);
    expect(await stream.untilEnd()).toEqual([]);
  });
});

describe('three replicas', () => {
  it('ran each migration once, though they started together', async () => {
    const applied = await fleet.sql('select count(*)::int as runs from __drizzle_migrations group by hash');
    expect(new Set(applied.map(({ runs }) => runs))).toEqual(new Set([1]));
  });

  it('number concurrent publishes without a gap', async () => {
    const on = await fleet.createTenant();
    const answers = await Promise.all(upTo(24).map((index) => on[index % 3].upload(skills(`skill-${index}`))));
    expect(answers.map(({ body }) => body.release).sort((a, b) => a - b)).toEqual(upTo(24));
    for (const tenant of on) {
      expect(await releaseNumbers(tenant)).toEqual(upTo(24));
      expect(await tenant.paths()).toHaveLength(24);
    }
  });

  it('let one of several publishes with the same ifRelease through', async () => {
    const on = await fleet.createTenant();
    const answers = await Promise.all(on.map((one, index) => one.upload(skills(`skill-${index}`), { ifRelease: 0 })));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409]);
  });

  it('lose no file where one publishes old content while another collects it as garbage', async () => {
    const [publisher, collector, reader] = await fleet.createTenant();
    for (let round = 0; round < 10; round++) {
      const text = skillMd('notes', `Edition ${round % 2}.`);
      const [published, collected] = await Promise.all([
        publisher.upload({ 'notes/SKILL.md': text }),
        collector.api('POST', '/gc', { body: { keep: 1 } }),
      ]);
      expect([published.status, collected.status]).toEqual([201, 200]);
      expect(await fleet.sql('select 1 from blobs where digest = $1', [digestOf(text)])).toHaveLength(1);
      const { contents } = (await reader.mcp('resources/read', { uri: 'skill://notes/SKILL.md' })).body.result;
      expect(contents[0].text).toBe(text);
    }
  });

  it('keep their streams, and miss nothing, when every connection to the database is ended', async () => {
    const on = await fleet.createTenant();
    const stream = await listen(on[1].mcpUrl(), (await on[0].token('read')).token);
    await fleet.sql(`select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and pid <> pg_backend_pid()`);
    await eventually(async () => expect((await on[0].upload(skills('after'))).status).toBeLessThan(300));
    expect((await stream.next()).method).toBe(LIST_CHANGED);
    await stream.close();
  });
});
