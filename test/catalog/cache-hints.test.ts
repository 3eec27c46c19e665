import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { skills, useServer } from '../harness.js';

const server = useServer();

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void vi.useRealTimers());

const wait = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
const hints = async (tenant, channel = undefined) => (await tenant.mcp('skills/list', {}, { channel })).body.result;

test('ttlMs is a tenth of the quiet time, in whole seconds, within its bounds', async () => {
  const tenant = await server.createTenant({ files: skills('a') });
  const seen = [];
  for (const seconds of [0, 129, 10_000]) {
    wait(seconds);
    seen.push((await hints(tenant)).ttlMs);
  }
  expect(seen).toEqual([5000, 12_000, 300_000]);
  const uri = 'skill://a/SKILL.md';
  const others = [
    ['server/discover'],
    ['resources/list'],
    ['resources/templates/list'],
    ['skills/get', { uri }],
    ['resources/read', { uri }],
    ['resources/directory/read', { uri: 'skill://a' }],
  ];
  for (const [method, params] of others) {
    expect((await tenant.mcp(method, params)).body.result, method).toMatchObject({
      resultType: 'complete',
      ttlMs: 300_000,
      cacheScope: 'private',
    });
  }
});

test.each([
  ['a publish', (tenant) => tenant.upload(skills('b')), ['latest']],
  ['a publish within the globs', (tenant) => tenant.upload(skills('b'), { prefix: 'team' }), ['latest', 'team']],
  ['an identical publish', (tenant) => tenant.upload(skills('a')), []],
  ['a takeover of the same bytes', (tenant) => tenant.upload(skills('a'), { source: 'new', takeover: true }), []],
  ['a rollback', (tenant) => tenant.api('POST', '/rollback', { body: { to: 0 } }), ['latest']],
  ['a promotion', (tenant) => tenant.api('PATCH', '/channels/pinned', { body: { release: 1 } }), ['pinned']],
  ['a pin that shows the same', (tenant) => tenant.api('PATCH', '/channels/team', { body: { release: 0 } }), []],
  ['instructions', (tenant) => tenant.api('PATCH', '', { body: { instructions: 'Hi' } }), ['latest', 'team', 'pinned']],
  ['a new token', (tenant) => tenant.token('read'), []],
])('%s drops it in just the views that changed', async (_, change, expected) => {
  const tenant = await server.createTenant({ files: skills('a') });
  await tenant.api('PUT', '/channels/team', { body: { release: 'latest', include: ['team/**'] } });
  await tenant.api('PUT', '/channels/pinned', { body: { release: 0 } });
  wait(1000);
  await change(tenant);
  for (const channel of ['latest', 'team', 'pinned']) {
    expect((await hints(tenant, channel)).ttlMs, channel).toBe(expected.includes(channel) ? 5000 : 100_000);
  }
});

test('cacheScope is public only for a view that anyone may read', async () => {
  const tenant = await server.createTenant({ visibility: 'public' });
  await tenant.api('PUT', '/channels/open', { body: { release: 0, public: true } });
  await tenant.api('PUT', '/channels/inner', { body: { release: 0 } });
  const scopes = () =>
    Promise.all([undefined, 'open', 'inner'].map(async (channel) => (await hints(tenant, channel)).cacheScope));
  expect(await scopes()).toEqual(['public', 'public', 'private']);
  await tenant.api('PATCH', '', { body: { cache: { scope: 'private' } } });
  expect(await scopes()).toEqual(['private', 'private', 'private']);
  await tenant.api('PATCH', '', { body: { cache: { scope: 'auto' }, visibility: 'private' } });
  expect(await scopes()).toEqual(['private', 'private', 'private']);
});
