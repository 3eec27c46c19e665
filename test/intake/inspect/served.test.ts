import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { connectHost, OPERATOR_TOKEN, skillMd, skills, useServer } from '../../harness.js';

const server = useServer();

async function hostOf(tenant) {
  const host = await connectHost(tenant.mcpUrl(), OPERATOR_TOKEN);
  onTestFinished(() => host.client.close());
  return host;
}

test('any file name that is taken can be read back by its URI, however that is spelt', async () => {
  const pieces = [
    'a',
    'B',
    ' ',
    '#',
    '%',
    '%41',
    '%2F',
    '%2e',
    '?',
    '&',
    '+',
    '.',
    '..',
    '/',
    '\\',
    ':',
    '|',
    '[',
    '"',
    "'",
  ];
  const more = ['é', 'e\u0301', '語', '😀', '\u00a0', '\u2028', '\uFEFF', '\u212b', '\t'];
  const name = fc
    .array(fc.constantFrom(...pieces, ...more), { minLength: 1, maxLength: 5 })
    .map((parts) => parts.join(''));
  const runs = { numRuns: Number(process.env.PROPERTY_RUNS ?? 40), seed: Number(process.env.PROPERTY_SEED ?? 2640) };
  const names = fc.sample(name, runs).filter((text) => !/(?:^|\/)\.?$/.test(text));
  const files = names.flatMap((text, n) => [
    [`s${n}/SKILL.md`, skillMd(`s${n}`)],
    [`s${n}/${text}`, `file ${n}`],
  ]);
  const tenant = await server.createTenant();
  const { body } = await tenant.upload(Object.fromEntries(files), { skipInvalid: true });
  const host = await hostOf(tenant);
  const listed = (await host.skills.list()).skills;
  expect(listed.length).toBeGreaterThan(names.length / 2);
  expect(listed.length + body.skills.filter(({ status }) => status === 'skipped').length).toBe(names.length);

  for (const skill of listed) {
    const n = Number(skill.frontmatter.name.slice(1));
    const { uri } = skill.resources.find((resource) => resource.uri !== skill.uri);
    expect((await host.skills.read(skill, uri)).bytes).toEqual(new TextEncoder().encode(`file ${n}`));
    const escapeAll = (part) =>
      Buffer.from(decodeURIComponent(part).normalize('NFD')).toString('hex').replace(/../g, '%$&');
    const respelt = `skill://s${n}/${uri.split('/').slice(3).map(escapeAll).join('/')}`;
    expect((await tenant.mcp('resources/read', { uri: respelt })).body.result.contents).toHaveLength(1);
  }
});

test('the official client verifies repaired, nested and oddly encoded files', async () => {
  const supporting = {
    'a/bom.txt': Buffer.from('\uFEFFtext\r\n'),
    'a/nul.txt': Buffer.from('a\0b'),
    'a/latin.txt': Buffer.from('caf\xe9', 'latin1'),
    'a/empty': Buffer.alloc(0),
  };
  const tenant = await server.createTenant();
  const nested = '\uFEFF---\nname: B\ndescription: Use when: asked\nmetadata: {v: 1.10,\n  x: [y]}\n---\n';
  expect((await tenant.upload({ ...skills('a'), 'a/b/skill.md': nested, ...supporting }, { fix: true })).status).toBe(
    201,
  );
  const host = await hostOf(tenant);
  const [a, b] = (await host.skills.list()).skills;
  expect((await host.skills.read(b)).frontmatter).toEqual({
    name: 'b',
    description: 'Use when: asked',
    metadata: { v: '1.10', x: '["y"]' },
  });
  expect((await host.skills.read(a, 'b/SKILL.md')).verified).toBe(true);
  for (const [path, bytes] of Object.entries(supporting)) {
    expect(Buffer.from((await host.skills.read(a, path.slice(2))).bytes)).toEqual(bytes);
  }
});
