import { expect, test } from 'vitest';
import { formOf } from '../archives.js';
import { signedIn } from '../console/visitor.js';
import { answerOf, bearer, OPERATOR_TOKEN, skills, useServer } from '../harness.js';
import { listen } from '../listening.js';

const server = useServer();

const scrape = async (token = OPERATOR_TOKEN) =>
  answerOf(await fetch(`${server.url}/metrics`, { headers: bearer(token) }));

async function samples() {
  const lines = (await scrape()).text.matchAll(/^([^#\n].*) (\S+)$/gm);
  return Object.fromEntries(Array.from(lines, ([, name, value]) => [name, Number(value)]));
}

test('metrics tell requests, latency, publishes, the cache, streams and the store', async () => {
  const tenant = await server.createTenant({ files: skills('a') });
  await tenant.upload(skills('a'));
  await tenant.upload({ 'b/SKILL.md': 'No frontmatter' });
  await (await signedIn(server, OPERATOR_TOKEN)).post(`/t/${tenant.slug}/upload`, formOf(skills('c')));
  for (const channel of [undefined, undefined, 'latest']) {
    await tenant.mcp('resources/read', { uri: 'skill://a/SKILL.md' }, { channel });
  }
  const stream = await listen(tenant.mcpUrl(), OPERATOR_TOKEN);
  const found = await samples();
  await stream.close();

  const read = 'route="/t/:tenant/mcp",method="resources/read"';
  expect(found).toMatchObject({
    [`skilldepot_requests_total{${read},status="200"}`]: 3,
    [`skilldepot_request_duration_seconds_bucket{${read},le="60"}`]: 3,
    [`skilldepot_request_duration_seconds_bucket{${read},le="+Inf"}`]: 3,
    [`skilldepot_request_duration_seconds_count{${read}}`]: 3,
    'skilldepot_publishes_total{outcome="released"}': 2,
    'skilldepot_publishes_total{outcome="unchanged"}': 1,
    'skilldepot_publishes_total{outcome="refused"}': 1,
    'skilldepot_publishes_total{outcome="failed"}': 0,
    skilldepot_cache_hits_total: 2,
    skilldepot_cache_misses_total: 1,
    skilldepot_open_streams: 1,
  });
  for (const name of [
    `skilldepot_request_duration_seconds_sum{${read}}`,
    'skilldepot_store_bytes',
    'process_resident_memory_bytes',
  ]) {
    expect(found[name], name).toBeGreaterThan(0);
  }
});

test('no caller can put a word of its own into a label', async () => {
  for (const path of [
    '/own',
    '/t/own/mcp',
    '/t/own/c/own/mcp',
    '/api/v1/tenants/own/skills/own/own',
    '/console/own',
    '/console/t/own/skills/own',
  ]) {
    await fetch(server.url + path, { redirect: 'manual' });
  }
  await (await server.createTenant()).mcp('own/method');
  const { text } = await scrape();
  expect(text).not.toMatch(/\bown\b/);
  for (const route of [
    'unmatched',
    '/api/v1/tenants/:tenant/skills/:path',
    '/console/*',
    '/console/t/:tenant/skills/:path',
  ]) {
    expect(text).toContain(`route="${route}"`);
  }
});

test('they are for the operator alone, and a refusal carries its request id', async () => {
  const { token } = await (await server.createTenant()).token('admin');
  expect((await scrape(token)).status).toBe(403);
  const { status, headers, body } = await scrape(null);
  expect(status).toBe(401);
  expect(body.requestId).toBe(headers.get('x-request-id'));
});
