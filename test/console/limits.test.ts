import { afterEach, expect, test, vi } from 'vitest';
import { renderMarkdown } from '../../src/console/markdown/render.js';
import { skills, useServer } from '../harness.js';
import { signedInAs, visitorOf } from './visitor.js';

// The limits' clock stands still at a whole number, so that nothing here depends on speed or on rounding.
const stopClock = () => vi.spyOn(performance, 'now').mockReturnValue(Math.ceil(performance.now()));

const server = useServer({ SKILLDEPOT_RATE_LIMIT: '4' });

afterEach(() => vi.restoreAllMocks());

test('a visitor who asks for many large pages at once waits, and nobody else does', async () => {
  const tenant = await server.createTenant({ files: { ...skills('a'), 'a/wide.txt': '"'.repeat(500_000) } });
  const [greedy, other] = [await signedInAs(server, tenant, 'read'), await signedInAs(server, tenant, 'read')];
  const home = `/t/${tenant.slug}`;
  const clock = stopClock();
  // Three million characters each, against a burst of ten million.
  const answers = await Promise.all(Array.from({ length: 6 }, () => greedy.get(`${home}/skills/a/wide.txt`)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 429, 429]);
  expect((await greedy.get(home)).headers.get('retry-after')).toBe('3');
  expect((await other.get(home)).status).toBe(200);
  clock.mockReturnValue(performance.now() + 3000);
  expect((await greedy.get(home)).status).toBe(200);
});

test.each(['raw/a/data', 'zip/a'])('%s counts against the rate limit by its size', async (path) => {
  const tenant = await server.createTenant({ files: { ...skills('a'), 'a/data': Buffer.alloc(3 * 2 ** 20) } });
  const visitor = await signedInAs(server, tenant, 'read');
  const counts = vi.spyOn(server.running.services.limits, 'countRequest');
  expect((await visitor.get(`/t/${tenant.slug}/${path}`)).status).toBe(200);
  expect(counts.mock.calls.reduce((sum, [, cost]) => sum + cost, 0)).toBeCloseTo(4);
});

test("one tenant's Markdown does not wait for all of another's", async () => {
  const done = [];
  const render = async ({ slug }, path) => {
    const tenant = await server.running.services.catalog.tenant(slug);
    const { file } = await (await tenant.view()).findFile('a/SKILL.md');
    return async () => {
      await renderMarkdown(tenant, file, { path, pages: '', raw: '', query: '' });
      done.push(path);
    };
  };
  const [busy, quiet] = [
    await server.createTenant({ files: skills('a') }),
    await server.createTenant({ files: skills('a') }),
  ];
  const jobs = [
    await render(busy, '1'),
    await render(busy, '2'),
    await render(busy, '3'),
    await render(quiet, 'quiet'),
  ];
  await Promise.all(jobs.map((job) => job()));
  expect(done).toEqual(['1', 'quiet', '2', '3']);
});

test('a good token can not store sessions without end, nor keep another from signing in', async () => {
  const tenant = await server.createTenant();
  const { token } = await tenant.token('read');
  stopClock();
  const visitor = visitorOf(server);
  for (let count = 0; count < 10; count++) expect((await visitor.post('/sign-in', { token })).status).toBe(303);
  expect((await visitor.post('/sign-in', { token })).text).toContain('too many sign-ins');
  await signedInAs(server, tenant, 'read');
});
