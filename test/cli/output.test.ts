import { expect, onTestFinished, test, vi } from 'vitest';
import { printable, printJson } from '../../src/cli/output.js';

test.each([
  ['::error::x/SKILL.md', '\\x3a:error::x/SKILL.md'],
  [' \u00a0::stop-commands::x', ' \u00a0\\x3a:stop-commands::x'],
  ['a ##[error]b ###[c', 'a ##\\x5berror]b ###\\x5bc'],
  ['a\n::b\x1b[K', 'a\\x0a::b\\x1b[K'],
  ['std::vector at [::1] ## [x]', 'std::vector at [::1] ## [x]'],
])('%j is printed as %j, which no runner obeys', (text, printed) => {
  expect([printable(text), printable(printed)]).toEqual([printed, printed]);
});

test('JSON holds no command either, and keeps its value', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const value = { '##[a': ['\\##[error]'] };
  printJson(value);
  const [[printed]] = write.mock.calls;
  expect(printed).not.toContain('##[');
  expect(JSON.parse(printed)).toEqual(value);
});
