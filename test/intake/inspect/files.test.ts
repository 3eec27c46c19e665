import { describe, expect, test } from 'vitest';
import { skillText } from '../receiving.js';
import { inspectFiles, link } from './inspecting.js';

const A = { 'a/SKILL.md': skillText('a') };
const many = (count, nameOf, content = '') =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [nameOf(n), content]));

describe('taken as it is', () => {
  test('a skill at the root, with ./ prefixes', () => {
    const found = inspectFiles({ './SKILL.md': skillText('a'), './docs//./b.md': 'b' });
    expect(found).toMatchObject({ served: { a: ['SKILL.md', 'docs/b.md'] }, problems: [], refusal: undefined });
  });

  test('skills at any depth and in dot-folders, whatever lies outside them', () => {
    const found = inspectFiles({
      'repo/.claude/skills/a/SKILL.md': skillText('a'),
      'repo/x/y/b/SKILL.md': skillText('b'),
      'repo/x/y/b.md': 'beside b',
      'repo/bad\nname': '',
      'repo/dangling': link('nowhere'),
      'repo/skills': link('.claude/skills'),
      'repo/pipe': { type: 'device' },
      'repo/huge.bin': { type: 'oversized', size: 2 ** 30 },
      'repo/.git/config': '',
    });
    expect(found.served).toEqual({ a: ['SKILL.md'], b: ['SKILL.md'] });
    expect(found.problems).toEqual([]);
  });

  test.each([
    ['LICENSE', 'text', 'text/plain', true],
    ['empty.md', '', 'text/markdown', true],
    ['bom.csv', '\uFEFFa,b\r\n', 'text/csv', true],
    ['main.ts', 'let a', 'text/x-typescript', true],
    ['run.py', 'pass', 'text/x-python', true],
    ['page.tpl', 'hi', 'text/plain', true],
    ['logo.svg', '<svg/>', 'image/svg+xml', true],
    ['ascii.pdf', '%PDF-1.4', 'application/pdf', false],
    ['latin.txt', Buffer.from('caf\xe9', 'latin1'), 'text/plain', false],
    ['inner.zip', Buffer.from('PK\x03\x04\xff', 'latin1'), 'application/zip', false],
    ['tool', Buffer.from([0x7f, 0xff]), 'application/octet-stream', false],
  ])('%s', (name, bytes, mimeType, text) => {
    const found = inspectFiles({ ...A, [`a/${name}`]: bytes });
    expect(found.file('a', name)).toMatchObject({ mimeType, text, size: Buffer.from(bytes).length });
    expect(found.problems).toEqual([]);
  });

  test('the executable bit, which is part of the digest', () => {
    const [plain, marked] = [false, true].map((executable) =>
      inspectFiles({ ...A, 'a/run': { bytes: 'x', executable } }),
    );
    expect(marked.file('a', 'run').executable).toBe(true);
    expect(marked.version('a').digest).not.toBe(plain.version('a').digest);
  });

  test('512 files and 16 MiB', () => {
    const rest = Buffer.alloc(2 ** 24 - A['a/SKILL.md'].length - 2 ** 23);
    const found = inspectFiles({ ...A, ...many(509, (n) => `a/${n}`), 'a/x': Buffer.alloc(2 ** 23), 'a/y': rest });
    expect(found.served.a).toHaveLength(512);
  });
});

describe('repaired, and reported', () => {
  test('junk is dropped before skills are looked for', () => {
    const junk = [
      '__MACOSX/a/._SKILL.md',
      'a/._x',
      'a/.DS_Store',
      'a/b/Thumbs.db',
      'a/.git/HEAD',
      'a/__pycache__/x.pyc',
    ];
    const found = inspectFiles({
      ...A,
      ...Object.fromEntries(junk.map((name) => [name, 'junk'])),
      'a/.gitignore': '',
      'node_modules/dep/SKILL.md': skillText('dep'),
    });
    expect(found.served).toEqual({ a: ['.gitignore', 'SKILL.md'] });
    expect(found.told).toEqual([
      'repaired junk-dropped a/.DS_Store',
      'repaired junk-dropped node_modules/dep/SKILL.md',
    ]);
    expect(found.problems[0].message).toContain('6 files');
  });

  test('backslashes in a zip, and decomposed names', () => {
    const found = inspectFiles({ 'a\\SKILL.md': skillText('a'), 'a/cafe\u0301.md': '' }, { format: 'zip' });
    expect(found.served).toEqual({ a: ['SKILL.md', 'caf\u00e9.md'] });
    expect(found.told).toEqual(['repaired backslashes-replaced a/SKILL.md', 'repaired path-normalized a/caf\u00e9.md']);
  });

  test('skill.md, but only where it has frontmatter', () => {
    const found = inspectFiles({ 'a/Skill.md': skillText('a'), 'a/docs/skill.md': '# Notes', 'b/skill.md': '# Notes' });
    expect(found.served).toEqual({ a: ['SKILL.md', 'docs/skill.md'] });
    expect(found.told).toEqual(['repaired skill-file-renamed a/Skill.md']);
  });

  test('links to files and folders, through other links, and hard links', () => {
    const found = inspectFiles({
      'node_modules/first.txt': 'hard',
      'shared/one.md': 'one',
      'shared/deep/two.md': link('../one.md'),
      way: link('shared/deep'),
      'texts/a.md': skillText('a'),
      'a/SKILL.md': link('../texts/a.md'),
      'a/refs': link('../shared'),
      'a/up.md': link('../way/../one.md'),
      'a/hard.txt': { type: 'hardlink', target: Buffer.from('./node_modules/first.txt') },
    });
    expect(found.served).toEqual({ a: ['SKILL.md', 'hard.txt', 'refs/deep/two.md', 'refs/one.md', 'up.md'] });
    expect(['hard.txt', 'refs/deep/two.md', 'up.md'].map((name) => found.text('a', name))).toEqual([
      'hard',
      'one',
      'one',
    ]);
    expect(found.told).toEqual(
      ['SKILL.md', 'hard.txt', 'refs', 'up.md'].map((name) => `repaired link-copied a/${name}`),
    );
  });

  test('a copy counts against the limits', () => {
    const found = inspectFiles({
      ...A,
      ...many(256, (n) => `shared/${n}`),
      'a/x': link('../shared'),
      'a/y': link('x'),
    });
    expect(found.told).toContain('error too-many-files a/SKILL.md');
  });

  test('strict makes errors of repairs and warnings', () => {
    const files = { ...A, 'a/.DS_Store': '', 'b/SKILL.md': `${skillText('b')}[x](x.md)`, 'c/SKILL.md': skillText('c') };
    const found = inspectFiles(files, { strict: true });
    expect(found.told).toEqual(['error junk-dropped a/.DS_Store', 'error broken-link b/SKILL.md:6']);
    expect(found).toMatchObject({ skipped: ['a', 'b'], refusal: { code: 'invalid-upload' } });
  });
});

describe('always refused', () => {
  test.each([
    ['path-invalid', [['a/../x', '']]],
    ['path-invalid', [['/a/x', '']]],
    ['path-invalid', [['a/line\nbreak', '']]],
    ['path-invalid', [['a/..\\x', '']]],
    ['path-invalid', [['a/c:x', '']]],
    ['path-invalid', [[Buffer.from('a/caf\xe9', 'latin1'), '']]],
    ['path-too-long', [[`a/${'é'.repeat(257)}`, '']]],
    [
      'path-conflict',
      [
        ['a/x.md', ''],
        ['a/X.md', ''],
      ],
    ],
    [
      'path-conflict',
      [
        ['a/Docs/x', ''],
        ['a/docs.md', ''],
        ['a/docs/y', ''],
      ],
    ],
    ['path-conflict', [['a/skill.md', skillText('a')]]],
    [
      'path-conflict',
      [
        ['a/x', ''],
        ['a/x.md', ''],
        ['a/x/y', ''],
      ],
    ],
    [
      'path-conflict',
      [
        ['a/x', '1'],
        ['./a/x', '2'],
      ],
    ],
    [
      'path-conflict',
      [
        ['a/\u00e9', '1'],
        ['a/e\u0301', '2'],
      ],
    ],
    ['special-file', [['a/pipe', { type: 'device' }]]],
    ['link-invalid', [['a/x', link('missing')]]],
    ['link-invalid', [['a/x', link('x')]]],
    ['link-invalid', [['a/x', link('.')]]],
    [
      'link-invalid',
      [
        ['a/x', link('../s')],
        ['s/t', link('../u')],
        ['u/v', link('../s')],
      ],
    ],
    ['link-invalid', [['a/x', link('../../a/SKILL.md')]]],
    ['link-invalid', [['a/x', link('/a/SKILL.md')]]],
    ['link-invalid', [['a/x', { type: 'hardlink', target: Buffer.from('missing') }]]],
    ['skill-too-large', [['a/x', { type: 'oversized', size: 2 ** 24 + 1 }]]],
  ])('%s (%#)', (code, entries) => {
    const files = [...Object.entries(A), ...entries, ['b/SKILL.md', skillText('b')]];
    const found = inspectFiles(files, { fix: true });
    expect(found.problems).toMatchObject([{ severity: 'error', code, skill: 'a' }]);
    expect(found).toMatchObject({ served: { b: ['SKILL.md'] }, skipped: ['a'] });
    expect(found.refusal).toMatchObject({ kind: 'invalid', details: { problems: found.problems } });
    expect(inspectFiles(files, { skipInvalid: true }).refusal).toBeUndefined();
  });

  test('a path that leaves the upload, even outside any skill', () => {
    expect(inspectFiles({ ...A, '../x': '', '/etc/y': '' }).told).toEqual([
      'error path-invalid ../x',
      'error path-invalid /etc/y',
    ]);
  });

  test('no skill, or none left, even with skipInvalid', () => {
    const none = inspectFiles({ 'README.md': '' }, { skipInvalid: true });
    expect(none).toMatchObject({ told: ['error no-skills'], refusal: { code: 'invalid-upload' } });
    const left = inspectFiles({ 'SKILL.md': 'no frontmatter' }, { skipInvalid: true });
    expect(left).toMatchObject({ skipped: ['.'], refusal: { code: 'invalid-upload' } });
  });

  test('a skill past its limits, with the largest files named; skills nested in it are still published', () => {
    const files = { ...A, ...many(511, (n) => `a/data/${n}`), 'a/big.bin': { type: 'oversized', size: 2 ** 25 } };
    const found = inspectFiles({ ...files, 'a/b/SKILL.md': skillText('b') }, { skipInvalid: true });
    expect(found.told).toEqual(['error skill-too-large a/SKILL.md', 'error too-many-files a/SKILL.md']);
    expect(found.problems[0].message).toContain('big.bin (32 MiB)');
    expect(found.problems[1].message).toContain('data/ (511 files)');
    expect(found.skills).toMatchObject([{ root: 'b', version: { path: 'b' } }]);
  });

  test('links that multiply each other', () => {
    const links = Array.from({ length: 300 }, (_, n) => [
      `${Math.floor(n / 10)}/${n}`,
      link(`../${Math.floor(n / 10) + 1}`),
    ]);
    const found = inspectFiles([...Object.entries(A), ...links, ['30/x', ''], ['a/all', link('../0')]]);
    expect(found.problems).toMatchObject([{ code: 'link-invalid', message: expect.stringContaining('more copies') }]);
  });
});

test('an answer stays short however much is wrong, and puts errors first', () => {
  const oneSkill = inspectFiles({ ...A, ...many(400, (n) => `a/\n${n}`) });
  expect(oneSkill.problems).toHaveLength(10);
  expect(oneSkill.problems.at(-1).message).toContain('390 more cases');

  const found = inspectFiles({ '0/SKILL.md': skillText('renamed'), ...many(1200, (n) => `s${n}/SKILL.md`, 'text') });
  expect(found.skipped).toHaveLength(1200);
  expect(found.problems).toHaveLength(1000);
  expect(found.problems.every(({ severity }) => severity === 'error')).toBe(true);
  expect(found.problems.at(-1)).toMatchObject({ code: 'more-problems', message: expect.stringContaining('202 more') });
});
