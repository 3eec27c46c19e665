import { afterAll, describe, expect, test } from 'vitest';
import { readSkillFile } from '../../../src/skill/frontmatter/read.js';
import { connectReader } from './hosts.js';

const { expectHostsRead, close } = await connectReader();
afterAll(close);

const HEAD = 'name: demo\ndescription: Text.\n';
const BASE = { name: 'demo', description: 'Text.' };
const fileOf = (yaml) => `---\n${yaml}---\n# Body\n`;

const read = (text, fix = false, folder = 'My Folder') => readSkillFile(Buffer.from(text), { fix, folder });
const told = ({ notes }) => notes.map(({ severity, code, line }) => `${severity} ${code} ${line}`);

describe('taken as it is', () => {
  test.each([
    ['unknown fields', 'x-team: {size: 3, on: true}\n', { 'x-team': { size: 3, on: true } }],
    [
      'allowed-tools as a list',
      'allowed-tools:\n- Read\n- Bash(git:*)\n',
      { 'allowed-tools': ['Read', 'Bash(git:*)'] },
    ],
    ['an unquoted date', 'metadata:\n  day: 2026-03-01\n', { metadata: { day: '2026-03-01' } }],
    ['a plain value over two lines', 'license: one\n  two\n', { license: 'one two' }],
    ['block scalars', 'a: >-\n  x\n  y\n\nb: |\n  x\n    y\n', { a: 'x y', b: 'x\n  y\n' }],
    ['an indented blank line in a block', 'a: |\n  x\n  \n  y\n', { a: 'x\n\ny\n' }],
    ['a comment on a block', 'a: | # why\n  x\n  y\n', { a: 'x\ny\n' }],
    ['comments', '# why\nlicense: MIT # or not\n', { license: 'MIT' }],
    ['an empty map', 'metadata: {}\n', { metadata: {} }],
    ['a field with no value', 'license:\n', { license: null }],
    ['500 code points', `compatibility: ${'😀'.repeat(500)}\n`, { compatibility: '😀'.repeat(500) }],
    ['32 levels', `a: ${'['.repeat(31)}${']'.repeat(31)}\n`, { a: JSON.parse('['.repeat(31) + ']'.repeat(31)) }],
  ])('%s', async (_, yaml, fields) => {
    const reading = read(fileOf(HEAD + yaml));
    expect(reading).toMatchObject({ notes: [], frontmatter: { ...BASE, ...fields } });
    expect(reading.repaired).toBeUndefined();
    await expectHostsRead(Buffer.from(fileOf(HEAD + yaml)), reading.frontmatter);
  });
});

describe('however it was saved, a file has the same frontmatter', () => {
  const clean = '---\nname: demo\ndescription: Two\n  lines.\nmetadata:\n  by: "Zoë"\n---\n';
  test.each([
    ['CRLF', clean.replaceAll('\n', '\r\n'), undefined],
    ['no final newline', clean.trimEnd(), undefined],
    ['a BOM', `\uFEFF${clean}`, clean],
    ['a BOM and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`, clean.replaceAll('\n', '\r\n')],
    ['blank lines first', `\n  \n${clean}`, clean],
    ['trailing spaces', clean.replaceAll('\n', ' \n'), clean.replaceAll('\n', ' \n').replace(' ', '')],
    ['trailing tabs', clean.replaceAll('\n', '\t\n'), clean.replaceAll('\n', '\t\n').replace('\t', '')],
    ['CR', clean.replaceAll('\n', '\r'), clean.replace(/\n$/, '\r')],
  ])('%s', async (_, text, served) => {
    const { frontmatter, repaired, notes } = read(text);
    expect(frontmatter).toEqual({ name: 'demo', description: 'Two lines.', metadata: { by: 'Zoë' } });
    expect(repaired?.toString()).toBe(served);
    expect(notes.map(({ severity }) => severity)).toEqual(served ? ['repaired'] : []);
    await expectHostsRead(repaired ?? Buffer.from(text), frontmatter);
  });

  test.each([
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le'), 1],
    ['UTF-16 with no BOM', Buffer.from(fileOf(HEAD), 'utf16le'), 1],
    ['UTF-16, big-endian', Buffer.from(`\uFEFF${clean}`, 'utf16le').swap16(), 1],
    ['Shift_JIS', Buffer.from(fileOf('name: demo\ndescription: \x93\xfa\x96\x7b\n'), 'latin1'), 3],
    ['Windows-1252', Buffer.from(clean, 'latin1'), 6],
  ])('but %s is refused with the way out', (_, bytes, line) => {
    const message = expect.stringContaining('Save it as UTF-8');
    expect(read(bytes, true)).toEqual({ notes: [{ severity: 'error', code: 'not-utf8', line, message }] });
  });
});

describe('repaired, with the meaning kept', () => {
  test.each([
    [
      'numbers and booleans in metadata',
      'metadata:\n  v: 1.10 # kept\n  by: me\n  ok: True\n',
      'metadata:\n  v: "1.10" # kept\n  by: me\n  ok: "True"\n',
    ],
    [
      'a number that JSON would round',
      'metadata: {id: 12345678901234567890}\n',
      'metadata:\n  id: "12345678901234567890"\n',
    ],
    ['an empty value in metadata', 'metadata:\n    by:\n', 'metadata:\n    by: ""\n'],
    ['an empty metadata', 'metadata: # later\nlicense: MIT\n', '# later\nlicense: MIT\n'],
    ['an empty compatibility', 'compatibility: ""\n', ''],
    ['a number as compatibility', 'compatibility: 3.10\n', 'compatibility: "3.10"\n'],
    [
      'a flow list over several lines',
      'tags: [\n  a, # first\n  "b"\n]\n\nz: 1\n',
      '# first\ntags:\n  - a\n  - b\n\nz: 1\n',
    ],
    ['a quoted string over several lines', 'a:\n  b: "x:\n    y"\n  c:  kept\n', 'a:\n  b: "x: y"\n  c:  kept\n'],
    ['anchors', 'a: &v 1.10\nmetadata:\n  v: *v\n', 'a: 1.10\nmetadata:\n  v: "1.10"\n'],
    ['a tag', 'a: !!str 12\n', 'a: "12"\n'],
    ['an indentation indicator', 'a: |2\n    x\n  y\n', 'a: "  x\\ny\\n"\n'],
    ['keys that are no strings', 'codes:\n  404: gone\n  1.10: old\n', 'codes:\n  "404": gone\n  "1.10": old\n'],
    ['trailing spaces in a block', 'a: > \n  x \n     \n  y\t\nb: c \n', 'a: > \n  x\n\n  y\nb: c \n'],
    ['a value that goes on unindented after a comment', 'v:\n#c\n  a\nb\n', '#c\nv: a b\n'],
    ['an explicit key', '? a\n: b\n', 'a: b\n'],
    ['a pair in a flow list', 'hint: [format: pdf]\n', 'hint:\n  - format: pdf\n'],
    ['a line separator', 'a: "x\u2028--- y"\n', 'a: "x\\u2028--- y"\n'],
    ['kept blank lines at the end', 'a: |+\n  x\n\n', 'a: "x\\n\\n"\n\n'],
    ['a last line with only a tab', 'a:\n\t\n', 'a: null\n\n'],
  ])('%s', async (_, yaml, served) => {
    for (const end of ['\n', '\r\n']) {
      const { notes, frontmatter, repaired } = read(fileOf(HEAD + yaml).replaceAll('\n', end));
      expect(repaired.toString()).toBe(fileOf(HEAD + served).replaceAll('\n', end));
      expect(new Set(notes.map(({ severity }) => severity))).toEqual(new Set(['repaired']));
      await expectHostsRead(repaired, frontmatter);
    }
  });

  test('frontmatter written as JSON, and a number as the name', () => {
    const { repaired } = read(fileOf('{"name": 2048, "description": "Plays."}\n'));
    expect(repaired.toString()).toBe(fileOf('name: "2048"\ndescription: Plays.\n'));
  });
});

describe('refused, unless fix is given', () => {
  const sentences = 'A sentence of thirty letters. '.repeat(34);
  test.each([
    ['name-invalid 2', 'name: PDF_Tools:v2 é-\ndescription: Text.\n', { name: 'pdf-tools-v2-e' }],
    ['name-invalid 2', 'name: 处理\ndescription: Text.\n', { name: 'my-folder' }],
    ['name-invalid 2', `name: ${'a'.repeat(63)}-b\ndescription: Text.\n`, { name: 'a'.repeat(63) }],
    ['name-missing 1', 'description: Text.\n', { name: 'my-folder' }],
    [
      'value-unquoted 3',
      'name: demo\ndescription: Use when: issue #4 is "open"\n',
      { description: 'Use when: issue #4 is "open"' },
    ],
    ['value-unquoted 3', 'name: demo\ndescription: **Bold** start\n', { description: '**Bold** start' }],
    ['value-unquoted 3', 'name: demo\ndescription: "Quoted" start\n', { description: '"Quoted" start' }],
    ['value-unquoted 3', 'name: demo\ndescription: !important text\n', { description: '!important text' }],
    ['value-unquoted 4', `${HEAD}argument-hint: [a] [b]\n`, { 'argument-hint': '[a] [b]' }],
    ['value-unquoted 4', `${HEAD}drive: "C:\\"\nz: 1\n`, { drive: '"C:\\"', z: 1 }],
    ['value-unquoted 4', `${HEAD}a: 'it''\nz: 1\n`, { a: "'it''", z: 1 }],
    ['value-unquoted 4', `${HEAD}hint: {{file}}\n`, { hint: '{{file}}' }],
    ['value-unquoted 7', `${HEAD}a: |\n  b: c: d\nglobs:\n  - *.ts\n`, { a: 'b: c: d\n', globs: ['*.ts'] }],
    ['value-unquoted 5', `${HEAD}metadata:\n  by: @me\n`, { metadata: { by: '@me' } }],
    ['description-not-text 3', 'name: demo\ndescription: [TODO]\n', { description: '[TODO]' }],
    ['description-too-long 3', `name: demo\ndescription: ${sentences}And more.\n`, { description: sentences.trim() }],
    ['description-too-long 3', `name: demo\ndescription: ${'語'.repeat(1025)}\n`, { description: '語'.repeat(1024) }],
    [
      'compatibility-too-long 4',
      `${HEAD}compatibility: ${'Node 20 '.repeat(63)}x\n`,
      { compatibility: `${'Node 20 '.repeat(62)}Node` },
    ],
    ['compatibility-not-text 4', `${HEAD}compatibility: [node]\n`, { compatibility: '["node"]' }],
    [
      'metadata-nested 6',
      `${HEAD}metadata:\n  by: me\n  needs:\n    bins: [jq]\n`,
      { metadata: { by: 'me', needs: '{"bins":["jq"]}' } },
    ],
  ])('%s (%#)', async (problem, yaml, fields) => {
    const refused = read(fileOf(yaml));
    expect(told(refused)).toEqual([`error ${problem}`]);
    expect(refused.notes[0].message).toContain('use fix');
    expect(refused.frontmatter).toBeUndefined();

    const fixed = read(fileOf(yaml), true);
    expect(told(fixed)).toEqual([`repaired ${problem}`]);
    expect(fixed.frontmatter).toEqual({ ...BASE, ...fields });
    await expectHostsRead(fixed.repaired, fixed.frontmatter);
  });

  test('a fix leaves every other line as it was', () => {
    const around = (name) =>
      `---\r\n# top\r\ndescription:   'Text.'  \r\n${name}\r\n\r\nz: [1,2]\r\n---\r\nname: Body\n`;
    expect(read(around('name: My Skill # mine'), true).repaired.toString()).toBe(around('name: my-skill # mine'));
  });
});

describe('always refused', () => {
  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`).join('');
  test.each([
    ['frontmatter-missing 1', '# Only a body\n'],
    ['frontmatter-missing 1', ''],
    ['frontmatter-unclosed 1', `---\n${HEAD}`],
    ['description-missing 1', fileOf('name: demo\n')],
    ['description-missing 3', fileOf('name: demo\ndescription: "  "\n')],
    ['description-not-text 3', fileOf('name: demo\ndescription:\n  - a\n  - b\n')],
    ['duplicate-key 4', fileOf(`${HEAD}name: again\n`)],
    ['duplicate-key 4', fileOf(`${HEAD}a: {1: x, "1": y}\n`)],
    ['yaml-invalid 5', fileOf(`${HEAD}metadata:\n\tby: me\n`)],
    ['yaml-invalid 3', fileOf('name: demo\ndescription: Use when: a\n  second line\n')],
    ['yaml-invalid 2', fileOf('just words\n')],
    ['yaml-invalid 4', fileOf(`${HEAD}a: \x1b[0m\n`)],
    ['yaml-invalid 4', fileOf(`${HEAD}...\n`)],
    ['metadata-not-map 4', fileOf(`${HEAD}metadata: [a]\n`)],
    ['value-not-json 4', fileOf(`${HEAD}a: .inf\n`)],
    ['value-not-json 4', fileOf(`${HEAD}a: [.nan]\n`)],
    ['value-not-json 4', fileOf(`${HEAD}a: 9007199254740993\n`)],
    ['value-not-json 4', fileOf(`${HEAD}a: &self [*self]\n`)],
    ['value-not-json 4', fileOf(`${HEAD}[a]: b\n`)],
    ['value-not-json 3', fileOf('name: demo\ndescription: "a\\0b"\n')],
    ['value-not-json 3', fileOf('name: demo\ndescription: "\\ud800"\n')],
    ['reserved-key 5', fileOf(`${HEAD}a:\n  __proto__: b\n`)],
    ['frontmatter-too-large 1', fileOf(`${HEAD}a: ${'x'.repeat(2 ** 16)}\n`)],
    ['frontmatter-too-large 9', fileOf(`${HEAD}a0: &a0 x\n${laughs}`)],
    ['frontmatter-too-deep 4', fileOf(`${HEAD}a: ${'['.repeat(32)}${']'.repeat(32)}\n`)],
    ['frontmatter-too-deep 4', fileOf(`${HEAD}a: ${'['.repeat(60_000)}\n`)],
  ])('%s (%#)', (problem, text) => {
    const reading = read(text, true);
    expect(told(reading)[0]).toBe(`error ${problem}`);
    expect(reading.frontmatter).toBeUndefined();
  });

  test.each([
    ['U+00A0', 3, 'name: demo\ndescription:\u00a0Text.\n'],
    ['U+00A0', 5, `${HEAD}metadata:\n\u00a0\u00a0by: me\n`],
    ['U+FF1A', 2, 'name：demo\ndescription: Text.\n'],
  ])('the lookalike %s, which the message names', (character, line, yaml) => {
    expect(read(fileOf(yaml)).notes).toMatchObject([
      { severity: 'error', line, message: expect.stringContaining(character) },
    ]);
  });

  test('a name that neither the text nor the folder can give', () => {
    expect(told(read(fileOf('description: Text.\n'), true, ''))).toEqual(['error name-missing 1']);
  });

  test('with every problem at once, on the lines of the original file', () => {
    const text = `\n\n${fileOf('name: Bad\nhint: [a] [b]\nmetadata:\n  a: 1\n  b: [c]\nname: twice\n')}`;
    expect(told(read(text)).sort()).toEqual([
      'error description-missing 3',
      'error duplicate-key 9',
      'error metadata-nested 8',
      'error name-invalid 4',
      'error value-unquoted 5',
      'repaired frontmatter-opening 1',
      'repaired value-made-text 7',
    ]);
  });
});

test('a value cut short by " #" is warned about, and served as hosts read it', () => {
  const reading = read(fileOf('name: demo # fine\ndescription: Count the # of items\ncolor: #fff\n'));
  expect(told(reading)).toEqual(['warning value-cut-short 3', 'warning value-cut-short 4']);
  expect(reading.frontmatter).toEqual({ name: 'demo', description: 'Count the', color: null });
  expect(reading.repaired).toBeUndefined();
});
