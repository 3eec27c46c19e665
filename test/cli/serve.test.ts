import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { tarOf } from '../archives.js';
import { freshDatabase } from '../database.js';
import { bearer, OPERATOR_TOKEN, skills } from '../harness.js';
import { listen } from '../listening.js';
import { runCli, spawnServer } from '../processes.js';

async function emptyStore() {
  const { env, drop } = await freshDatabase();
  const servers = [];
  onTestFinished(async () => {
    await Promise.all(servers.map((server) => server.stop('SIGKILL')));
    await drop();
  });
  async function serve(extra = {}, args = []) {
    servers.push(await spawnServer({ ...env, ...extra }, args));
    return servers.at(-1);
  }
  return { env, serve };
}

test('the first start explains itself, shows its tokens once, and logs none', async () => {
  const { env, serve } = await emptyStore();
  const first = await serve({ SKILLDEPOT_ADMIN_TOKEN: '' }, ['--demo']);
  await expect.poll(() => first.output.stderr, { timeout: 30_000 }).toContain(`${first.url}/t/demo/mcp`);
  const [operator, demo] = first.output.stderr.match(/skd_[\w-]+/g);
  expect((await first.tenant('demo').mcp('skills/list', {}, { token: demo })).text).toContain(
    'skill://code-review/references/checklist.md',
  );
  expect(await first.stop()).toBe(0);
  expect(first.output.stdout).not.toContain('skd_');
  expect(first.output.stdout.trim().split('\n').map(JSON.parse)).toContainEqual(
    expect.objectContaining({ path: '/t/demo/mcp', status: 200 }),
  );

  const second = await serve({ SKILLDEPOT_ADMIN_TOKEN: '' }, ['--demo']);
  const statusWith = async (token) => (await second.api('GET', '/tenants', { token })).status;
  expect(await statusWith(operator)).toBe(200);
  const replacement = (await runCli(['admin-token'], { env })).stdout.trim();
  expect([await statusWith(replacement), await statusWith(operator)]).toEqual([200, 401]);
  await second.stop();
  expect(second.output.stderr).not.toContain('skd_');
});

test('SIGTERM finishes an upload in flight, and ends streams with a result', async () => {
  const { serve } = await emptyStore();
  const server = await serve();
  const tenant = await server.createTenant();
  const stream = await listen(tenant.mcpUrl(), OPERATOR_TOKEN);
  const headers = { ...bearer(OPERATOR_TOKEN), expect: '100-continue' };
  const upload = request(`${server.url}/api/v1/tenants/${tenant.slug}/releases`, { method: 'POST', headers });
  await once(upload, 'continue');

  const exited = server.stop();
  expect((await stream.next()).result.resultType).toBe('complete');
  const [response] = await once(upload.end(await tarOf(skills('late'))), 'response');
  expect(response.resume().statusCode).toBe(201);
  expect(await exited).toBe(0);
  expect(await (await serve()).tenant(tenant.slug).paths()).toEqual(['late']);
});

test('a wrong setting, a port in use and a second server on one file stop the start', async () => {
  const { env, serve } = await emptyStore();
  expect(await runCli(['serve', '--port', 'eighty'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('SKILLDEPOT_PORT'),
  });
  const { port } = await serve();
  await expect((await emptyStore()).serve({ SKILLDEPOT_PORT: String(port) })).rejects.toThrow('the port is in use');
  if (!env.SKILLDEPOT_DATABASE_URL) await expect(serve()).rejects.toThrow('A skilldepot server is running');
});
