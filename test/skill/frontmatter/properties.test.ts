import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { readSkillFile } from '../../../src/skill/frontmatter/read.js';
import { connectReader } from './hosts.js';

const { expectHostsRead, close } = await connectReader();
afterAll(close);

/** For a long run: PROPERTY_RUNS=200000 PROPERTY_SEED=7 npx vitest run properties --testTimeout=0 */
const RUNS = { numRuns: Number(process.env.PROPERTY_RUNS ?? 200), seed: Number(process.env.PROPERTY_SEED ?? 2640) };

const HEAD = 'name: demo\ndescription: Text.\n';

const words = [
  'a',
  'b c',
  'é',
  '語',
  '😀',
  'x:y',
  'a#b',
  "it's",
  '1',
  '1.10',
  '0x1F',
  '1e3',
  '-0',
  'true',
  'null',
  '~',
];
const marks = [
  ': ',
  ':',
  ' #',
  '#',
  '- ',
  '-',
  '? ',
  '?',
  ',',
  ', ',
  '[',
  ']',
  '{',
  '}',
  '"',
  "'",
  '\\',
  '\\n',
  '%',
  '@',
];
const features = ['&x ', '*x', '!!str ', '! ', '!t ', '|', '>', '|-', '>+', '|2', '---', '...', '<<', '__proto__'];
const blanks = [' ', '  ', '\t', '\n', '\n ', '\n  ', '\n    ', '\n\n', '\r', '\u00a0', '\u0085', '\u2028', '\uFEFF'];

const piece = fc.oneof(...[words, words, marks, features, blanks].map((pieces) => fc.constantFrom(...pieces)));
const soup = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(''));
const word = fc.constantFrom(...words);

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    soup,
    word,
    fc.constantFrom(0, 1.5, -7, true, null),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(word, soup), tie('json'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

/** Valid YAML in every style that a library writes. */
const styled = fc
  .record({
    fields: fc.record({ extra: json, metadata: json, compatibility: json, other: json }, { requiredKeys: ['extra'] }),
    style: fc.record({
      collectionStyle: fc.constantFrom('any', 'any', 'flow'),
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL'),
      defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE'),
      lineWidth: fc.constantFrom(0, 12, 80),
      minContentWidth: fc.constant(0),
      indentSeq: fc.boolean(),
    }),
  })
  .map(({ fields, style }) => stringify({ name: 'demo', description: 'Text.', ...fields }, style).toWellFormed());

/** The same, with a slip of the hand. */
const slipped = fc.tuple(styled, fc.nat(), fc.nat(2), piece).map(([yaml, place, cut, slip]) => {
  const at = place % yaml.length;
  return `${yaml.slice(0, at)}${slip}${yaml.slice(at + cut)}\n`.toWellFormed();
});

const indent = fc.constantFrom('', '', ' ', '  ', '  ', '   ', '    ', '\t', '  \t');
const lead = fc.constantFrom(
  '',
  '',
  'k: ',
  'm: ',
  'n:',
  'metadata:',
  '- ',
  '- k: ',
  '-',
  '# ',
  '"q": ',
  '1: ',
  '? ',
  ': ',
);
const typed = fc
  .array(fc.tuple(indent, lead, fc.oneof(soup, word, fc.constant(''))), { minLength: 1, maxLength: 4 })
  .map((lines) => `${HEAD}top:\n${lines.map((parts) => `${parts.join('')}\n`).join('')}`);

/** A scalar or flow collection over several lines, where parsers differ most. */
const continued = fc
  .tuple(
    fc.constantFrom(
      'v: ',
      'v:\n  ',
      'v:\n#c\n  ',
      'v:\n  w:\n #c\n    ',
      'v:\n- ',
      'v:\n  w: ',
      'v:\n  - w: ',
      'metadata:\n  w: ',
    ),
    fc.constantFrom('|', '>', '|-', '>-', '|+', '>+', '> # c', '|1', 'text', 'text ', '"a', "'a", '[a,', '{a: b,', ''),
    fc.array(fc.tuple(fc.oneof(indent, fc.constant('     ')), fc.oneof(word, soup, fc.constant(''))), { maxLength: 5 }),
    fc.constantFrom('', '', 'z: 1\n', '# c\n', '     "\n', "     '\n", '     ]\n', '     }\n'),
  )
  .map(
    ([key, opening, lines, end]) =>
      `${HEAD}${key}${opening}\n${lines.map((line) => `${line.join('')}\n`).join('')}${end}`,
  );

const oneLine = fc
  .tuple(fc.constantFrom('v: ', 'v: [', 'v: {', 'v: {k: ', 'v:\n- ', '', 'metadata:\n  v: '), soup, soup)
  .map(([start, a, b]) => `${HEAD}${start}${a}${b}${start.includes('[') ? ']' : start.includes('{') ? '}' : ''}\n`);

const named = fc.tuple(soup, soup).map(([name, description]) => `name: ${name}\ndescription: ${description}\n`);

/** On and around the edge of what is read without a parser. */
const simple = fc
  .array(
    fc.tuple(
      fc.constantFrom('', '', '', '  ', '  ', ' '),
      fc.constantFrom('k', 'm', 'n', 'true', 'metadata', 'a-b'),
      fc.oneof(
        fc.constant(':'),
        fc
          .tuple(fc.constantFrom('', '"', "'"), fc.constantFrom('', 'a'), fc.oneof(word, soup))
          .map(([quote, a, b]) => `: ${quote}${a}${b}${quote}`),
      ),
    ),
    { maxLength: 4 },
  )
  .map((lines) => HEAD + lines.map((parts) => `${parts.join('')}\n`).join(''));

const BODY = '\n# Body\n\n---\nkey: value\n';

/** Repairs that keep the value of every field. */
const KEEPS_VALUES = new Set(['yaml-rewritten', 'value-cut-short']);

test.each(Object.entries({ styled, slipped, typed, continued, oneLine, named, simple }))(
  '%s frontmatter is refused, or served so that hosts read exactly its entry',
  async (_, arbitrary) => {
    let served = 0;
    const property = fc.asyncProperty(arbitrary, fc.boolean(), fc.boolean(), async (yaml, fix, crlf) => {
      const save = (text) => Buffer.from(crlf ? text.replaceAll('\n', '\r\n') : text);
      const bytes = save(`---\n${yaml}---${BODY}`);
      const { frontmatter, notes, repaired = bytes } = readSkillFile(bytes, { fix, folder: 'folder' });
      expect(frontmatter === undefined).toBe(notes.some(({ severity }) => severity === 'error'));
      if (!frontmatter) return;
      served++;
      await expectHostsRead(repaired, frontmatter);
      expect(repaired.toString().endsWith(save(BODY).toString())).toBe(true);

      const again = readSkillFile(repaired, { fix: false, folder: 'other' });
      expect(again.repaired).toBeUndefined();
      expect(again.frontmatter).toEqual(frontmatter);

      // Keys such as 1.10 stay as typed, where `yaml` would give "1.1".
      if (
        notes.every(({ code }) => KEEPS_VALUES.has(code)) &&
        !/^---/m.test(yaml) &&
        !yaml.includes('\r') &&
        isValid(yaml)
      ) {
        const original = parse(yaml, { logLevel: 'error', mapAsMap: true });
        expect(valuesOf(parse(repaired.toString().slice(0, -save(`---${BODY}`).length), { mapAsMap: true }))).toEqual(
          valuesOf(original),
        );
      }
    });
    await fc.assert(property, RUNS);
    expect(served).toBeGreaterThan(RUNS.numRuns / 20);
  },
);

function valuesOf(value) {
  return value instanceof Map || Array.isArray(value) ? Array.from(value.values(), valuesOf) : value;
}

test('valid YAML with a JSON form is never refused for its style', () => {
  const property = fc.property(styled, (yaml) => {
    const { notes } = readSkillFile(Buffer.from(`---\n${yaml}---\n`), { fix: true, folder: '' });
    fc.pre(!yaml.includes('\r') && isValid(yaml));
    expect(notes.filter(({ code }) => code === 'yaml-invalid')).toEqual([]);
  });
  fc.assert(property, RUNS);
});

function isValid(yaml) {
  try {
    return parse(yaml, { logLevel: 'error' }) !== undefined;
  } catch {
    return false;
  }
}
