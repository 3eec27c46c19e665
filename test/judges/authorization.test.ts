import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { freePort } from '../free-port.mjs';
import { useServer } from '../harness.js';
import { register, visitor } from '../signin/hosts.js';
import { checksIn, startJudge, testFolder, unpassed } from './judge.js';

const server = useServer({ SKILLDEPOT_OAUTH: 'true' });

test("the conformance suite's authorization-server scenarios pass", async () => {
  const tenant = await server.createTenant();
  const { token } = await tenant.token('read');
  const [port, folder] = [await freePort(), testFolder()];
  const { client_id } = (await register(server.url, { redirect_uris: [`http://127.0.0.1:${port}/callback`] })).body;
  const options = { url: server.url, 'client-id': client_id, resource: tenant.mcpUrl(), port, 'output-dir': folder };
  const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const { child, ended } = startJudge('conformance', ['authorization', ...flags]);

  // The suite prints a URL, and waits for its user to sign in there.
  for await (const line of createInterface(child.stdout)) {
    if (!line.startsWith(`${server.url}/oauth/authorize?`)) continue;
    const browser = visitor();
    await browser.go((await browser.go(line)).url, { choice: 'token', token });
  }
  const { code, stdout } = await ended;
  const checks = checksIn(folder);
  expect([code, unpassed(checks)], stdout).toEqual([0, []]);
  expect(checks.map(({ id }) => id).sort()).toEqual([
    'authorization-code-grant',
    'authorization-server-metadata',
    'authorization-server-metadata-cimd',
  ]);
});
