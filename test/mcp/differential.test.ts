import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadSkills } from '@modelcontextprotocol/server/ext/skills/node';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connectHost, skillMd, useServer } from '../harness.js';
import { startSdkServer } from '../sdk-server.js';

const server = useServer();

const RICH = `---
name: rich
description: >-
  Folded over
  two lines: with a colon. 請求書 🧾
license: 'MIT'
allowed-tools: [Read, "Bash(git:*)"]
released: 2026-01-31
metadata:
  version: "1.10"
limits: {depth: 3, ratio: 0.5, strict: true, owner: null}
notes: |
  Kept

  as typed.
---
# Rich
`;

const FILES = {
  'rich/SKILL.md': RICH,
  'windows/SKILL.md': skillMd('windows').replaceAll('\n', '\r\n'),
  'billing/SKILL.md': skillMd('billing'),
  'billing/empty.txt': '',
  'billing/Makefile': 'all:\n',
  'billing/assets/logo.png': Uint8Array.of(137, 80, 78, 71, 0, 255),
  'billing/notes/50% off #1?.md': 'An odd name',
  "billing/notes/logo@2x c++ (it's) a=b,c;d&e$~!.md": 'Reserved characters',
  'billing/notes/請求書.md': '\uFEFF請求書\r\n',
  'billing/notes/latin-1.txt': Uint8Array.of(99, 97, 102, 233),
  'billing/refunds/SKILL.md': skillMd('refunds'),
  'billing/refunds/deep/form.json': '{}',
};

const byUri = (items) => items.toSorted((a, b) => (a.uri < b.uri ? -1 : 1));

/** The extension leaves the order of skills and of files to the server. */
const inOrder = (skill) => ({ ...skill, resources: byUri(skill.resources) });

let folder;
let sdk;
let tenant;
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'skilldepot-differential-'));
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  sdk = await startSdkServer([await loadSkills(folder, { prefix: 'acme', strict: true })]);
  tenant = await server.createTenant({ visibility: 'public' });
  expect((await tenant.upload(FILES, { prefix: 'acme' })).status).toBe(201);
});
afterAll(async () => {
  await sdk.stop();
  rmSync(folder, { recursive: true });
});

describe.each(['modern', 'legacy'])("for one folder, we and the SDK's server give a %s client", (era) => {
  let hosts;
  beforeAll(async () => {
    hosts = await Promise.all([tenant.mcpUrl(), sdk.mcpUrl].map((url) => connectHost(url, undefined, { era })));
  });
  afterAll(() => Promise.all(hosts.map(({ client }) => client.close())));

  /** Asks both, and gives the answer that they agree on. */
  async function agreed(ask) {
    const [ours, theirs] = await Promise.all(hosts.map(ask));
    expect(ours).toEqual(theirs);
    return ours;
  }

  const entries = () => agreed(async ({ skills }) => byUri((await skills.list()).skills).map(inOrder));

  test('the same entries', async () => {
    const listed = await entries();
    expect(listed).toHaveLength(4);
    for (const { uri } of listed) await agreed(async ({ skills }) => inOrder((await skills.get(uri)).skill));
  });

  test('the same contents', async () => {
    const uris = new Set((await entries()).flatMap(({ resources }) => resources.map(({ uri }) => uri)));
    expect(uris.size).toBe(Object.keys(FILES).length);
    // Text of no known type is text/plain to us, and application/octet-stream to the SDK.
    const typed = (content) => (content.uri.endsWith('/Makefile') ? { ...content, mimeType: undefined } : content);
    for (const uri of uris)
      await agreed(async ({ client }) => (await client.readResource({ uri })).contents.map(typed));
  });

  test('the same directories', async () => {
    // We serve a prefix as a directory too; the SDK's server begins at the skills.
    const directories = ['skill://acme/rich', 'skill://acme/billing'];
    for (const directory of directories) {
      const children = await agreed(async ({ skills }) =>
        byUri((await skills.readDirectory(directory)).resources).map(({ uri, name, mimeType }) => ({
          uri,
          // We give a SKILL.md its skill's name here too, as the extension asks; the SDK does so only in resources/list.
          name: uri.endsWith('/SKILL.md') ? undefined : name,
          isDirectory: mimeType === 'inode/directory',
        })),
      );
      directories.push(...children.filter(({ isDirectory }) => isDirectory).map(({ uri }) => uri));
    }
    expect(directories).toHaveLength(6);
  });

  test.each([
    ['an unknown skill', ({ skills }) => skills.get('skill://acme/none/SKILL.md')],
    ['a file as a skill', ({ skills }) => skills.get('skill://acme/billing/Makefile')],
    ['an unknown file', ({ client }) => client.readResource({ uri: 'skill://acme/billing/none.md' })],
    ['a directory as a file', ({ client }) => client.readResource({ uri: 'skill://acme/billing/notes' })],
    ['a file as a directory', ({ skills }) => skills.readDirectory('skill://acme/billing/Makefile')],
    ['a malformed cursor', ({ skills }) => skills.list({ cursor: '!' })],
  ])('the same error for %s', async (_case, ask) => {
    expect(await agreed((host) => ask(host).catch(({ code }) => code))).toBe(-32602);
  });
});
