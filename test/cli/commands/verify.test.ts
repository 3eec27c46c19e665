import { fileURLToPath } from 'node:url';
import { SkillsExtension, skillEntry } from '@modelcontextprotocol/server/ext/skills';
import { loadSkills } from '@modelcontextprotocol/server/ext/skills/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UsageError } from '../../../src/cli/output.js';
import { skillMd, skills, testServer, useServer } from '../../harness.js';
import { runCli } from '../../processes.js';
import { startSdkServer } from '../../sdk-server.js';
import { runCommand } from '../in-process.js';

const server = useServer();

async function verify(url, args = [], env = {}) {
  const outcome = await runCommand(['verify', url, '--json', ...args], env);
  return { ...outcome, report: outcome.stdout && JSON.parse(outcome.stdout) };
}

async function sdkServer(extension, rewrite = undefined) {
  const started = await startSdkServer([extension], rewrite);
  onTestFinished(started.stop);
  return started;
}

/** Lists `entries`, gets from `gotten` first, and reads from `texts`, true or not. */
const extensionSaying = (entries, texts, gotten = []) =>
  new SkillsExtension({
    onWarning: () => {},
    source: {
      list: async () => ({ skills: entries }),
      get: async (uri) => [...gotten, ...entries].find((entry) => entry.uri === uri),
      read: async (uri) => texts[uri] && { text: texts[uri], mimeType: 'text/markdown' },
    },
  });

describe('against skilldepot', () => {
  test.each([
    ['auto', '2026-07-28'],
    ['legacy', '2025-11-25'],
  ])('verifies text and binary files with --era %s', async (era, protocolVersion) => {
    const tenant = await server.createTenant({ files: { ...skills('a', 'b'), 'a/logo 1.png': Uint8Array.of(0, 255) } });
    const { token } = await tenant.token('read');
    const { code, report } = await verify(tenant.mcpUrl(), ['--era', era], { SKILLDEPOT_TOKEN: token });
    expect(report).toEqual({
      ok: true,
      protocolVersion,
      summary: { verified: 2, unverifiable: 0, failed: 0, files: 3 },
      skills: [
        { uri: 'skill://a/SKILL.md', status: 'verified', files: 2, faults: [] },
        { uri: 'skill://b/SKILL.md', status: 'verified', files: 1, faults: [] },
      ],
    });
    expect(code).toBe(0);
  });

  test('--skill reaches an unlisted skill, and fails for an unknown one', async () => {
    const tenant = await server.createTenant({ visibility: 'public', files: skills('hidden', 'shown') });
    await tenant.api('PATCH', '/skills/hidden', { body: { listed: false } });
    const { code, report } = await verify(tenant.mcpUrl(), [
      '--skill',
      'skill://hidden/SKILL.md',
      'skill://no/SKILL.md',
    ]);
    expect(report.skills.map(({ status }) => status)).toEqual(['verified', 'failed']);
    expect(code).toBe(1);
  });

  test("without a token, gives the server's own words", async () => {
    const tenant = await server.createTenant();
    const { detail } = (await tenant.mcp('skills/list', {}, { token: null })).body;
    expect(await runCli(['verify', tenant.mcpUrl()])).toEqual({
      code: 1,
      stdout: '',
      stderr: `skilldepot: ${detail}\nskilldepot: Check SKILLDEPOT_TOKEN, and the tenant in the URL.\n`,
    });
  });

  test('waits out the rate limit', async () => {
    const limited = await testServer({ SKILLDEPOT_RATE_LIMIT: '4' }).start();
    onTestFinished(limited.stop);
    // 46 requests, where the burst is 40.
    const files = skills(...Array.from({ length: 22 }, (_, index) => `skill-${index}`));
    const tenant = await limited.createTenant({ visibility: 'public', files });
    expect((await verify(tenant.mcpUrl())).report.summary).toMatchObject({ verified: 22, failed: 0 });
  });
});

describe("against the SDK's server", () => {
  const examples = fileURLToPath(new URL('../../../examples/skills', import.meta.url));

  test('verifies the example skills, and keeps back a token that is for another server', async () => {
    const { mcpUrl, tokens } = await sdkServer(await loadSkills(examples, { strict: true }));
    const env = { SKILLDEPOT_URL: `${server.url}/t/acme`, SKILLDEPOT_TOKEN: 'for-our-own-server' };
    const { code, stdout, stderr } = await runCommand(['verify', mcpUrl], env);
    expect(stdout).toContain('verified      skill://code-review/SKILL.md (2 files)\n');
    expect(stdout).toContain('3 skills verified, 0 unverifiable, 0 failed; 5 files matched, over MCP 2026-07-28.\n');
    expect(stderr).toContain('SKILLDEPOT_TOKEN is not sent');
    expect([...tokens]).toEqual([null]);
    expect(code).toBe(0);
  });

  test('names every lie, and still verifies the honest skill', async () => {
    const names = ['honest', 'longer', 'swapped', 'missing', 'described', 'two-faced'];
    const entryOf = (name, notes = 'Notes') => skillEntry(name, { 'SKILL.md': skillMd(name), 'notes.md': notes });
    const entries = await Promise.all(names.map((name) => entryOf(name)));
    entries[4] = { ...entries[4], frontmatter: { name: 'described', description: 'Not what the file says.' } };
    const texts = {
      ...Object.fromEntries(names.map((name) => [`skill://${name}/SKILL.md`, skillMd(name)])),
      ...Object.fromEntries(names.map((name) => [`skill://${name}/notes.md`, 'Notes'])),
      'skill://longer/notes.md': 'Notes, and more',
      'skill://swapped/notes.md': 'Motes',
      'skill://missing/notes.md': undefined,
    };
    const { mcpUrl } = await sdkServer(extensionSaying(entries, texts, [await entryOf('two-faced', 'Other notes')]));
    const { code, report } = await verify(mcpUrl);
    expect(report.skills.flatMap(({ faults }) => faults.map((fault) => `${fault.code} ${fault.uri}`))).toEqual([
      'size skill://longer/notes.md',
      'digest skill://swapped/notes.md',
      'unreadable skill://missing/notes.md',
      'frontmatter skill://described/SKILL.md',
      'entry skill://two-faced/SKILL.md',
    ]);
    expect(report).toMatchObject({ ok: false, summary: { verified: 1, failed: 5 } });
    expect(code).toBe(1);
  });

  test('a dynamic skill is unverifiable, which is no failure', async () => {
    const entry = { ...(await skillEntry('live', { 'SKILL.md': skillMd('live') })), resources: 'dynamic' };
    const { mcpUrl } = await sdkServer(extensionSaying([entry], { [entry.uri]: skillMd('live', 'Made just now.') }));
    const { code, report } = await verify(mcpUrl);
    expect(report.skills).toEqual([{ uri: entry.uri, status: 'unverifiable', files: 0, faults: [] }]);
    expect(code).toBe(0);
  });

  test('an entry that a host would refuse is a failure', async () => {
    const entry = await skillEntry('plain', { 'SKILL.md': skillMd('plain') });
    // The SDK's server would not send this one, so it is changed on the way out.
    const rename = (text) => text.replace('"name":"plain"', '"name":"Not Plain"');
    const { mcpUrl } = await sdkServer(extensionSaying([entry], {}), rename);
    const { code, report } = await verify(mcpUrl);
    expect(report.skills).toMatchObject([{ uri: entry.uri, status: 'failed', faults: [{ code: 'entry' }] }]);
    expect(code).toBe(1);
  });

  test('says so where the extension is missing, and where nothing listens', async () => {
    const { mcpUrl, stop } = await startSdkServer([]);
    await expect(verify(mcpUrl).finally(stop)).rejects.toThrow('does not declare the skills extension');
    await expect(verify(mcpUrl)).rejects.toThrow(`Could not reach ${mcpUrl}`);
  });
});

test('a URL that is none is wrong usage', async () => {
  await expect(verify('localhost:4820')).rejects.toThrow(UsageError);
});
