import { beforeAll, expect, test } from 'vitest';
import { skillMd, useServer } from '../harness.js';
import { tenantWithExamples } from './examples.js';
import { runJudge } from './judge.js';

const server = useServer();

const AWKWARD = {
  'billing/SKILL.md': skillMd('billing').replaceAll('\n', '\r\n'),
  'billing/notes/50% off #1?.md': '\uFEFF請求書',
  'billing/logo.png': Uint8Array.of(137, 80, 78, 71, 0, 255),
  'billing/empty': '',
  'billing/refunds/SKILL.md': skillMd('refunds'),
};

let tenant;
let token;
beforeAll(async () => {
  tenant = await tenantWithExamples(server, 'private');
  await tenant.upload(AWKWARD, { prefix: 'acme' });
  ({ token } = await tenant.token('read'));
});

test.each(['modern', 'legacy'])('Inspector verifies every file, %s', async (era) => {
  const { code, stdout, stderr } = await runJudge('mcp-inspector', [
    ...['--cli', tenant.mcpUrl(), '--protocol-era', era, '--header', `Authorization: Bearer ${token}`],
    ...['--method', 'skills/list', '--verify', '--require-digests'],
  ]);
  expect(code, stderr).toBe(0);
  const reports = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(reports.map(({ name, files }) => [name, files.filter(({ status }) => status === 'verified').length])).toEqual([
    ['billing', 5],
    ['refunds', 1],
    ['code-review', 2],
    ['commit-message', 1],
    ['find-regression', 2],
  ]);
  for (const report of reports) expect(report).toMatchObject({ outcome: 'verified', conformance: [], frontmatter: [] });
});
