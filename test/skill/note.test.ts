import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NOTE_CODES } from '../../src/skill/note.js';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test('docs/problems.md has a heading for each problem code, and for no other', () => {
  const sources = readdirSync(new URL('../../src', import.meta.url), { recursive: true }).filter((path) =>
    /\.tsx?$/.test(path),
  );
  // Problems that the catalog and the folder reader add are written out in place.
  const others = sources.flatMap((path) =>
    Array.from(read(`src/${path}`).matchAll(/severity: [^,]+,\s+code: '([a-z-]+)'/g), ([, code]) => code),
  );
  const headings = Array.from(read('docs/problems.md').matchAll(/^### `(.+)`$/gm), ([, code]) => code);
  expect(headings.sort()).toEqual([...new Set([...NOTE_CODES, ...others])].sort());
});
