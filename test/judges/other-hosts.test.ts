import { join } from 'node:path';
import { expect, test } from 'vitest';
import { skillMd, skills, useServer } from '../harness.js';
import { MIXED, treeOf, treeOnDisk, under } from '../trees.js';
import { conformanceChecks, runJudge, testFolder, unpassed } from './judge.js';

const server = useServer();

async function tenantWithPrompts() {
  const tenant = await server.createTenant({ visibility: 'public', files: under('mixed', MIXED) });
  await tenant.api('PATCH', '/channels/latest', { body: { prompts: true } });
  return tenant;
}

test.each([
  ['tools-list', 3],
  ['prompts-list', 2],
  ['caching', 8],
  ['http-header-validation', 14],
])('the conformance scenario %s passes in full', async (scenario, count) => {
  const checks = await conformanceChecks((await tenantWithPrompts()).mcpUrl(), scenario);
  expect(unpassed(checks)).toEqual([]);
  expect(checks).toHaveLength(count);
});

test("Inspector's strict mode finds nothing in the tools' schemas", async () => {
  const args = ['--cli', (await tenantWithPrompts()).mcpUrl(), '--method', 'tools/list', '--strict'];
  const { code, stdout, stderr } = await runJudge('mcp-inspector', args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(JSON.parse(stdout).tools).toHaveLength(2);
});

test('the skills CLI installs every skill, byte for byte', async () => {
  const files = {
    ...under('mixed', MIXED),
    ...skills(...Array.from({ length: 150 }, (_, n) => `skill-${n}`)),
    'wide/SKILL.md': skillMd('wide', 'Its description is 1,024 characters, but more UTF-16 units.', '🙂'.repeat(1024)),
  };
  const tenant = await server.createTenant({ visibility: 'public', files });
  for (const prefix of ['api', 'web']) {
    await tenant.upload({ 'deploy/SKILL.md': skillMd('deploy', prefix) }, { prefix });
    files[`${prefix}-deploy/SKILL.md`] = skillMd('deploy', prefix);
  }
  const cwd = testFolder();
  const args = ['add', tenant.viewUrl(), '--skill', '*', '--agent', 'claude-code', '--copy', '--yes'];
  const { code, stdout } = await runJudge('skills', args, { cwd });
  expect(code, stdout).toBe(0);
  // It sets no executable bits.
  const bytesOf = (tree) => Object.fromEntries(Object.entries(tree).map(([path, { bytes }]) => [path, bytes]));
  expect(bytesOf(treeOnDisk(join(cwd, '.claude/skills')))).toEqual(bytesOf(treeOf(files)));
});
