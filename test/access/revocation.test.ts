import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { tarOf } from '../archives.js';
import { bearer, OPERATOR_TOKEN, skills, useServer } from '../harness.js';
import { listen } from '../listening.js';
import { runCli } from '../processes.js';

const server = useServer();

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const later = (ms) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
const inAMinute = () => new Date(Date.now() + 60_000).toISOString();

async function holder(role, bounds = {}) {
  const tenant = await server.createTenant();
  const { token, ...described } = await tenant.token(role, bounds);
  const set = (body) => tenant.api('PATCH', `/tokens/${described.id}`, { body });
  const read = async (channel = undefined) => (await tenant.mcp('skills/list', {}, { token, channel })).status;
  expect(await read(bounds.channels?.[0])).toBe(200);
  return { tenant, token, described, set, read };
}

describe('changing a token', () => {
  test('changes only the fields given, and holds at once', async () => {
    const { tenant, token, described, set } = await holder('publish', { source: 'web', expiresAt: inAMinute() });
    const changed = await set({ name: 'site', prefix: '/team/', expiresAt: null });
    expect(changed.body).toEqual({ ...described, name: 'site', prefix: 'team', expiresAt: undefined });
    expect((await tenant.api('GET', '/tokens')).body.items).toEqual([changed.body]);
    expect((await tenant.upload(skills('a'), { token, prefix: 'other' })).body.code).toBe('outside-prefix');
    await set({ role: 'read', source: null, prefix: null });
    expect((await tenant.upload(skills('a'), { token })).body.code).toBe('forbidden');
    expect((await tenant.api('GET', '/audit')).text).toContain('token.update');
  });

  test('keeps the rules of creating one, and stays in its tenant', async () => {
    const { tenant, described, set } = await holder('read', { channels: ['latest'] });
    for (const [body, reason] of [
      [{ role: 'admin' }, 'channels'],
      [{ source: 'web' }, 'source'],
      [{ channels: [] }, 'channels'],
      [{ channels: ['absent'] }, 'absent'],
      [{ expiresAt: '2001-01-01' }, 'past'],
      [{ name: null }, 'name'],
    ])
      expect((await set(body)).body.detail).toContain(reason);
    const other = await server.createTenant();
    expect((await other.api('PATCH', `/tokens/${described.id}`, { body: { name: 'ours' } })).status).toBe(404);
    expect((await tenant.api('GET', '/tokens')).body.items).toEqual([described]);
  });

  test.each([
    ['other channels', () => ({ channels: ['side'] }), 403],
    ['an expiry', () => ({ expiresAt: inAMinute() }), 401],
  ])('to have %s ends its open stream', async (_what, changes, status) => {
    const { tenant, token, set, read } = await holder('read');
    await tenant.api('PUT', '/channels/side', { body: { release: 0 } });
    const stream = await listen(tenant.mcpUrl(), token);
    await set(changes());
    later(61_000);
    expect([await stream.untilEnd(), await read()]).toEqual([[], status]);
  });

  test('to expire later lets it in again, though it has just been refused', async () => {
    const { set, read } = await holder('read', { expiresAt: inAMinute() });
    later(61_000);
    expect([await read(), (await set({ name: 'renamed' })).status, await read()]).toEqual([401, 200, 401]);
    await set({ expiresAt: inAMinute() });
    expect(await read()).toBe(200);
  });

  test('works from the command line', async () => {
    const { tenant, described } = await holder('read', { channels: ['latest'] });
    const env = { SKILLDEPOT_URL: tenant.viewUrl(), SKILLDEPOT_TOKEN: OPERATOR_TOKEN };
    const line = `tokens set ${described.id} --source web --role publish --unset channels expires-at --json`;
    const { stdout } = await runCli(line.split(' '), { env });
    expect(JSON.parse(stdout)).toEqual({ ...described, role: 'publish', source: 'web', channels: undefined });
  });
});

describe('a write whose body is held back', () => {
  /** Resolves once the request has been let in, with the way to send its body. */
  async function begin(tenant, path, token) {
    const authorize = vi.spyOn(server.running.services.access, 'authorize');
    const url = `${server.url}/api/v1/tenants/${tenant.slug}${path}`;
    const sending = request(url, { method: 'POST', headers: bearer(token), agent: false });
    sending.flushHeaders();
    await vi.waitFor(() => expect(authorize).toHaveResolved(), { interval: 5, timeout: 10_000 });
    return async (body) => json((await once(sending.end(body), 'response'))[0]);
  }

  test('makes no new token once its own is revoked', async () => {
    const { tenant, token, described } = await holder('admin');
    const finish = await begin(tenant, '/tokens', token);
    await tenant.api('DELETE', `/tokens/${described.id}`);
    expect((await finish(JSON.stringify({ name: 'heir', role: 'admin' }))).status).toBe(401);
    expect((await tenant.api('GET', '/tokens')).body.items).toEqual([]);
  });

  test.each([
    [{ prefix: 'team' }, 'token-changed', []],
    [{ name: 'renamed' }, undefined, ['a']],
  ])('meets a change to %j with %s', async (changes, code, paths) => {
    const { tenant, token, set } = await holder('publish');
    const finish = await begin(tenant, '/releases', token);
    await set(changes);
    expect([(await finish(await tarOf(skills('a')))).code, await tenant.paths()]).toEqual([code, paths]);
  });
});

test('a token is forgotten when the database is restored to a time before it', async () => {
  const { tenant, read } = await holder('read');
  const { catalog } = server.running.services;
  const stored = await catalog.store.readTenant(tenant.slug);
  vi.spyOn(catalog.store, 'readTenant').mockResolvedValue({ ...stored, tenant: { ...stored.tenant, revision: 0 } });
  vi.spyOn(catalog.store, 'findToken').mockResolvedValue(undefined);
  await (await catalog.tenant(tenant.slug)).refresh();
  expect(await read()).toBe(401);
});
