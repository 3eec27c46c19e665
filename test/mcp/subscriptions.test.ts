import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { connectHost, modernRequest, OPERATOR_TOKEN, skillMd, skills, useServer } from '../harness.js';
import { listen } from '../listening.js';

const server = useServer();

const ID = { 'io.modelcontextprotocol/subscriptionId': 1 };

test('a stream is acknowledged, names its subscription on each message, and ends with a result', async () => {
  const tenant = await server.createTenant();
  const stream = await listen(tenant.mcpUrl(), OPERATOR_TOKEN, {
    resourcesListChanged: true,
    promptsListChanged: true,
  });
  expect(stream.headers.get('x-accel-buffering')).toBe('no');
  expect(stream.acknowledgement).toEqual({
    jsonrpc: '2.0',
    method: 'notifications/subscriptions/acknowledged',
    params: { _meta: ID, notifications: { resourcesListChanged: true } },
  });
  await tenant.upload(skills('a'));
  expect(await stream.next()).toEqual({
    jsonrpc: '2.0',
    method: 'notifications/resources/list_changed',
    params: { _meta: ID },
  });
  await tenant.api('DELETE');
  expect(await stream.next()).toEqual({ jsonrpc: '2.0', id: 1, result: { resultType: 'complete', _meta: ID } });
  expect(await stream.next()).toBeUndefined();
});

test('news goes to exactly the streams whose view changed, and only of the kinds asked for', async () => {
  const tenant = await server.createTenant({ files: { ...skills('a'), 'a/same.md': 'Same' } });
  const other = await server.createTenant({ files: skills('a') });
  await tenant.api('PUT', '/channels/pinned', { body: { release: 1 } });
  await tenant.api('PUT', '/channels/team', { body: { release: 'latest', include: ['team/**'] } });
  const resourceSubscriptions = [
    'skill://a/SKILL.md',
    'skill://a/same.md',
    'skill://a/new.md',
    'skill://a',
    'skill://b/SKILL.md',
  ];
  const all = { resourcesListChanged: true, resourceSubscriptions };
  const { token, id } = await tenant.token('publish');
  const stranger = await other.token('read');
  const streams = {
    files: await listen(tenant.mcpUrl(), token, { resourceSubscriptions }),
    list: await listen(tenant.mcpUrl('latest'), token),
    pinned: await listen(tenant.mcpUrl('pinned'), token, all),
    team: await listen(tenant.mcpUrl('team'), token, all),
    other: await listen(other.mcpUrl(), stranger.token, all),
  };
  const files = { 'a/SKILL.md': skillMd('a', 'New'), 'a/same.md': 'Same', 'a/new.md': 'New' };
  await tenant.upload(files);
  await tenant.upload(files);
  expect((await streams.files.next()).params.uri).toBe('skill://a/SKILL.md');
  expect((await streams.list.next()).method).toBe('notifications/resources/list_changed');
  await tenant.api('DELETE', `/tokens/${id}`);
  await other.api('DELETE', `/tokens/${stranger.id}`);
  expect(await streams.files.untilEnd()).toEqual(['resources/updated skill://a/new.md', 'resources/updated skill://a']);
  for (const name of ['list', 'pinned', 'team', 'other']) expect(await streams[name].untilEnd(), name).toEqual([]);
});

test("the tenant's own URL follows a change of default channel", async () => {
  const tenant = await server.createTenant({ files: skills('a') });
  await tenant.api('PUT', '/channels/empty', { body: { release: 0 } });
  const stream = await listen(tenant.mcpUrl(), (await tenant.token('read')).token);
  await tenant.api('PATCH', '', { body: { defaultChannel: 'empty' } });
  expect((await stream.next()).method).toBe('notifications/resources/list_changed');
  await stream.close();
});

test('a stream ends with its right to read, and hears nothing of the change that ended it', async () => {
  const tenant = await server.createTenant({ visibility: 'public', files: skills('a') });
  await tenant.api('PUT', '/channels/open', { body: { release: 0, public: true } });
  const stream = await listen(tenant.mcpUrl('open'), undefined);
  await tenant.api('PATCH', '/channels/open', { body: { release: 1, public: false } });
  expect(await stream.untilEnd()).toEqual([]);
});

test('the root directory is updated by a skill that comes, and a foreign URI never', async () => {
  const tenant = await server.createTenant();
  const stream = await listen(tenant.mcpUrl(), OPERATOR_TOKEN, { resourceSubscriptions: ['file:///', 'skill://'] });
  await tenant.upload(skills('a'));
  expect((await stream.next()).params.uri).toBe('skill://');
  await stream.close();
});

test('a stream ends at once if its channel was deleted while the request came in', async () => {
  const tenant = await server.createTenant();
  await tenant.api('PUT', '/channels/brief', { body: { release: 'latest' } });
  const notifications = { resourcesListChanged: true };
  const { body, ...init } = modernRequest('subscriptions/listen', { notifications }, OPERATOR_TOKEN);
  const slow = request(tenant.mcpUrl('brief'), init);
  await new Promise((resolve) => slow.write(body.slice(0, 1), resolve));
  await tenant.paths('brief');
  await tenant.api('DELETE', '/channels/brief');
  const [response] = await once(slow.end(body.slice(1)), 'response');
  expect(await text(response)).toContain('"resultType":"complete"');
});

test('a stream ends when its token expires', async () => {
  const tenant = await server.createTenant();
  const { token } = await tenant.token('read', { expiresAt: new Date(Date.now() + 3000).toISOString() });
  expect(await (await listen(tenant.mcpUrl(), token)).untilEnd()).toEqual([]);
  expect((await tenant.mcp('skills/list', {}, { token })).status).toBe(401);
});

test('streams count against the quota, and a slow reader is dropped', async () => {
  const tenant = await server.createTenant({ files: skills('a') });
  await tenant.api('PATCH', '', { body: { quota: { streams: 1 } } });
  const notifications = { resourceSubscriptions: ['skill://a/SKILL.md'] };
  const { body, ...init } = modernRequest('subscriptions/listen', { notifications }, OPERATOR_TOKEN);
  // Each notification repeats the id, so a long one fills the socket's buffers in a few releases.
  const slow = request(tenant.mcpUrl(), init).end(JSON.stringify({ ...JSON.parse(body), id: 'x'.repeat(900_000) }));
  const [response] = await once(slow, 'response');
  response.pause();
  const another = () =>
    fetch(tenant.mcpUrl(), modernRequest('subscriptions/listen', { notifications }, OPERATOR_TOKEN));
  let answer = await another();
  expect(answer.status).toBe(429);
  for (let round = 0; round < 60 && answer.status === 429; round++) {
    await tenant.upload({ 'a/SKILL.md': skillMd('a', `Round ${round}`) });
    answer = await another();
  }
  expect(answer.status).toBe(200);
  await answer.body.cancel();
  slow.destroy();
});

test('the official client sees a publish, and verifies the new bytes, within the TTL', async () => {
  const tenant = await server.createTenant({ files: skills('a') });
  await tenant.api('PATCH', '', { body: { cache: { minTtlMs: 300_000 } } });
  const host = await connectHost(tenant.mcpUrl(), (await tenant.token('read')).token);
  const readFirst = async () => (await host.skills.read((await host.skills.list()).skills[0])).text;
  expect(await readFirst()).toBe(skillMd('a'));
  const told = new Promise((resolve) =>
    host.client.setNotificationHandler('notifications/resources/list_changed', resolve),
  );
  await host.client.listen({ resourcesListChanged: true });
  await tenant.upload({ 'a/SKILL.md': skillMd('a', 'Fresh') });
  await told;
  expect(await readFirst()).toBe(skillMd('a', 'Fresh'));
  await host.client.close();
});
