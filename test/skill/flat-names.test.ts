import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flatNames } from '../../src/skill/flat-names.js';
import { isName } from '../../src/skill/name.js';

test('a skill keeps its name unless another has it too', () => {
  expect(Object.fromEntries(flatNames(['web/lint', 'web/deploy', 'api/deploy', 'deploy']))).toEqual({
    'web/lint': 'lint',
    'web/deploy': 'web-deploy',
    'api/deploy': 'api-deploy',
    deploy: 'deploy',
  });
});

test('any paths get distinct, valid names, whatever their order', () => {
  const segment = fc.constantFrom('a', 'b', 'a-b', 'b-a', 'a-b-a', `${'x'.repeat(54)}-${'y'.repeat(9)}`);
  const path = fc.array(segment, { minLength: 1, maxLength: 3 }).map((segments) => segments.join('/'));
  const property = fc.property(fc.uniqueArray(path, { maxLength: 30, size: 'max' }), (paths) => {
    const names = flatNames(paths);
    expect(new Set([...names.values()].filter(isName)).size).toBe(paths.length);
    expect(flatNames(paths.toReversed())).toEqual(names);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
