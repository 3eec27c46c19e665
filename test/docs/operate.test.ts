import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readSettings, SETTINGS, variableOf } from '../../src/server/settings.js';

const page = readFileSync(new URL('../../docs/operate.md', import.meta.url), 'utf8');

const rows = new Map(
  Array.from(page.matchAll(/^\| `([A-Z_]+)` \| (.*?) \| (.*) \|$/gm), ([, name, byDefault, meaning]) => [
    `SKILLDEPOT_${name}`,
    { literal: /^`(.*?)`/.exec(byDefault)?.[1], meaning },
  ]),
);

test('the tables of settings have every setting, and no other', () => {
  expect([...rows.keys()].sort()).toEqual(Object.keys(SETTINGS).map(variableOf).sort());
});

test.each(Object.entries(SETTINGS))('the row for %s gives its default, and says if it is secret', (key, { secret }) => {
  const { literal, meaning } = rows.get(variableOf(key));
  const documented = literal && readSettings({ [variableOf(key)]: literal })[key];
  expect(documented).toEqual(readSettings({})[key]);
  expect(meaning.startsWith('Secret.')).toBe(Boolean(secret));
});
