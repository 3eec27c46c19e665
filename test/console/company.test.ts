import { afterEach, expect, test, vi } from 'vitest';
import { skills, useServer } from '../harness.js';
import { startProvider } from '../providers.js';
import { visitorOf } from './visitor.js';

const provider = await startProvider();
const server = useServer(provider.env);

afterEach(() => vi.useRealTimers());

async function tenantFor(group, role = 'read') {
  const tenant = await server.createTenant({ files: skills('a') });
  const mapping = (await tenant.api('POST', '/role-mappings', { body: { group, role } })).body;
  return { ...tenant, mapping, home: `/t/${tenant.slug}` };
}

/** Opens `path`, takes the company's way in, and follows every redirect. */
async function arrive(groups, path = '') {
  provider.person = { ...provider.person, groups };
  const visitor = visitorOf(server);
  let url = `${server.url}/console${path}`;
  for (;;) {
    const answer = await visitor.send(url);
    const next = answer.location ?? /href="([^"]+)">Sign in with your company/.exec(answer.text)?.[1];
    if (!next) return { visitor, at: url.slice(`${server.url}/console`.length), ...answer };
    url = new URL(next, url).href;
  }
}

test('a person arrives at the page that they asked for, and leaves with their role mapping', async () => {
  const tenant = await tenantFor('writers', 'publish');
  const { visitor, at, text } = await arrive(['writers'], `${tenant.home}/releases/1`);
  expect(at).toBe(`${tenant.home}/releases/1`);
  expect(text).toContain('someone@example.com');
  expect((await visitor.get(`${tenant.home}/tokens`)).status).toBe(403);
  await tenant.api('DELETE', `/role-mappings/${tenant.mapping.id}`);
  expect((await visitor.get(tenant.home)).location).toMatch(/sign-in/);
  expect((await visitor.post('/choose', { slug: tenant.slug })).status).toBe(401);
});

test('a person with several tenants chooses among those alone', async () => {
  const [one, two, other] = [await tenantFor('both'), await tenantFor('both'), await tenantFor('neither')];
  const { visitor, at, text } = await arrive(['both']);
  expect(at).toBe('/choose');
  expect(Array.from(text.matchAll(/name="slug" value="(.*?)"/g), ([, slug]) => slug)).toEqual([one.slug, two.slug]);
  expect((await visitor.get(one.home)).status).toBe(303);
  for (const slug of [other.slug, 'no-such-tenant']) {
    expect((await visitor.post('/choose', { slug })).text).toContain('has no role in that tenant');
  }
  await visitor.post('/choose', { slug: one.slug });
  expect([(await visitor.get(one.home)).status, (await visitor.get(two.home)).status]).toEqual([200, 303]);
  expect((await arrive(['both'], two.home)).at).toBe(two.home);
});

test('changing tenant does not prolong a session', async () => {
  const tenant = await tenantFor('night');
  const { visitor } = await arrive(['night']);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 11 * 3_600_000 });
  await visitor.post('/choose', { slug: tenant.slug });
  expect((await visitor.get(tenant.home)).status).toBe(200);
  vi.setSystemTime(Date.now() + 3_600_000);
  expect((await visitor.get(tenant.home)).status).toBe(303);
});

test('a person with no role is told what to ask for', async () => {
  const { status, text } = await arrive(['visitors']);
  expect(status).toBe(403);
  expect(text).toContain('An admin can map a group');
});
