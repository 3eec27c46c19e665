import { expect, test } from 'vitest';
import { OPERATOR_TOKEN, useServer } from '../harness.js';
import { runCli } from '../processes.js';

const server = useServer();

const cli = (line, path = '', token = OPERATOR_TOKEN) =>
  runCli(line.split(' '), { env: { SKILLDEPOT_URL: server.url + path, SKILLDEPOT_TOKEN: token } });

test('tenants and tokens are managed from the command line', async () => {
  expect((await cli('tenants create acme')).stdout).toContain(`${server.url}/t/acme/mcp`);
  const token = (await cli('tokens create lead --role admin', '/t/acme/mcp')).stdout.trim();
  const changed = await cli('tenants set --visibility public --min-ttl-ms 0 --json', '/t/acme', token);
  expect(JSON.parse(changed.stdout)).toMatchObject({ visibility: 'public', cache: { minTtlMs: 0, maxTtlMs: 300_000 } });
  const [, id] = /^(\w+) +lead +admin/m.exec((await cli('tokens list', '/t/acme/c/latest/')).stdout);
  expect((await cli(`tokens delete ${id}`, '/t/acme')).code).toBe(0);
  const refused = await cli('tokens list --json', '/t/acme', token);
  expect([refused.code, JSON.parse(refused.stdout).code]).toEqual([1, 'unauthenticated']);
  await cli('tenants delete acme');
  expect(JSON.parse((await cli('tenants list --json')).stdout)).toEqual({ items: [] });
});

test.each([
  ['--help', 0, 'admin-token'],
  ['tokens list', 2, "a tenant's URL"],
  ['tenants create', 2, 'slug'],
  ['tenants create Acme', 1, 'lowercase'],
  ['nonsense', 2, 'unknown command'],
])('skilldepot %s exits with %d', async (line, code, words) => {
  const result = await cli(line);
  expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(words)]);
});
