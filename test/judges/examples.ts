import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { OPERATOR_TOKEN } from '../harness.js';
import { runCli } from '../processes.js';

/** A new tenant that serves examples/skills. The first of them has a subfolder, which the conformance suite needs. */
export async function tenantWithExamples(server, visibility) {
  const tenant = await server.createTenant({ visibility });
  const folder = fileURLToPath(new URL('../../examples/skills', import.meta.url));
  const env = { SKILLDEPOT_URL: tenant.viewUrl(), SKILLDEPOT_TOKEN: OPERATOR_TOKEN };
  expect(await runCli(['publish', folder, '--strict'], { env })).toMatchObject({ code: 0 });
  return tenant;
}
