import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { beforeAll, describe, expect, test } from 'vitest';
import { bearer, connectHost, skillMd, skills, useServer } from '../harness.js';

const server = useServer();

const FILES = {
  'billing/SKILL.md': skillMd('billing'),
  'billing/notes/50% off #1?.md': 'Odd name',
  'billing/notes/請求書.md': '\uFEFF請求書\r\n',
  'billing/logo.bin': Uint8Array.from([0, 255, 128, 7]),
  'billing/empty': '',
  'billing/refunds/SKILL.md': skillMd('refunds'),
  'billing/refunds/form.md': 'Form',
};

let tenant;
let token;
beforeAll(async () => {
  tenant = await server.createTenant();
  await tenant.upload(FILES, { prefix: 'acme' });
  ({ token } = await tenant.token('read'));
});

describe.each(['modern', 'legacy'])('the official client, %s', (era) => {
  test('verifies every file, and gets the uploaded bytes', async () => {
    const host = await connectHost(tenant.mcpUrl(), token, { era });
    const listing = await host.skills.list();
    expect(listing.skills.map(({ uri }) => uri)).toEqual([
      'skill://acme/billing/SKILL.md',
      'skill://acme/billing/refunds/SKILL.md',
    ]);
    expect(listing.skills.map(({ resources }) => resources.length)).toEqual([7, 2]);
    for (const skill of listing.skills) {
      expect((await host.skills.get(skill.uri)).skill).toEqual(skill);
      for (const { uri } of skill.resources) {
        const file = await host.skills.read(skill, uri);
        expect(file.verified).toBe(true);
        expect(Buffer.from(file.bytes)).toEqual(
          Buffer.from(FILES[decodeURIComponent(uri.slice('skill://acme/'.length))]),
        );
      }
    }
    await host.client.close();
  });

  test('walks directories from the prefix down', async () => {
    const host = await connectHost(tenant.mcpUrl(), token, { era });
    const names = async (uri) =>
      (await host.skills.readDirectory(uri)).resources.map(({ name, mimeType }) =>
        mimeType === 'inode/directory' ? `${name}/` : name,
      );
    expect(await names('skill://acme')).toEqual(['billing/']);
    expect(await names('skill://acme/billing')).toEqual(['billing', 'empty', 'logo.bin', 'notes/', 'refunds/']);
    expect(await names('skill://acme/billing/notes')).toEqual(['50% off #1?.md', '請求書.md']);
    await expect(names('skill://acme/billing/empty')).rejects.toMatchObject({ code: -32602 });
    await host.client.close();
  });

  test('lists a catalog of several pages', async () => {
    const names = Array.from({ length: 250 }, (_, index) => `skill-${index}`);
    const large = await server.createTenant({ visibility: 'public', files: skills(...names) });
    const host = await connectHost(large.mcpUrl(), undefined, { era });
    expect((await host.skills.list()).skills.map(({ frontmatter }) => frontmatter.name)).toEqual(names.sort());
    expect((await host.client.listResources()).resources.filter(({ uri }) => uri.endsWith('/SKILL.md'))).toHaveLength(
      250,
    );
    await host.client.close();
  });
});

test('a 1.x client, which knows nothing of skills, reads the resources', async () => {
  const client = new Client({ name: 'old', version: '1' });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(tenant.mcpUrl()), { requestInit: { headers: bearer(token) } }),
  );
  expect(await client.ping()).toEqual({});
  const { resources } = await client.listResources();
  const uri = 'skill://acme/billing/SKILL.md';
  expect(resources).toContainEqual({
    uri,
    name: 'billing',
    description: 'Use when you need billing.',
    mimeType: 'text/markdown',
    size: FILES['billing/SKILL.md'].length,
  });
  expect((await client.readResource({ uri })).contents).toEqual([
    { uri, mimeType: 'text/markdown', text: FILES['billing/SKILL.md'] },
  ]);
  expect((await client.readResource({ uri: 'skill://acme/billing/logo.bin' })).contents[0].blob).toBe('AP+ABw==');
  expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(1);
  await client.close();
});
