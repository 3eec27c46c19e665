import { expect, test } from 'vitest';
import { OPERATOR_TOKEN, skills, useServer } from '../harness.js';
import { runCli } from '../processes.js';

const server = useServer();

async function tenantAtRelease2() {
  const tenant = await server.createTenant({ files: skills('a') });
  await tenant.upload(skills('b'));
  return tenant;
}

test('of two rollbacks that saw the same release, only one is made', async () => {
  const tenant = await tenantAtRelease2();
  const answers = await Promise.all(
    [0, 1].map((to) => tenant.api('POST', '/rollback', { body: { to, ifRelease: 2 } })),
  );
  expect(answers.map(({ status, body }) => body.code ?? status).sort()).toEqual([201, 'release-moved']);
  expect((await tenant.api('GET', '/releases')).body.items).toHaveLength(3);
});

test('the command refuses where --if-release is not the newest', async () => {
  const tenant = await tenantAtRelease2();
  const env = { SKILLDEPOT_URL: tenant.viewUrl(), SKILLDEPOT_TOKEN: OPERATOR_TOKEN };
  const { stderr } = await runCli(['rollback', '1', '--if-release', '1'], { env });
  expect(stderr).toContain('The newest release is 2, not 1');
  expect(await tenant.paths()).toEqual(['a', 'b']);
});
