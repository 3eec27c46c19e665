import { Option } from 'commander';
import { UsageError } from './output.js';

/** For a `set` command: `flags` are those of its options that a value can be taken from again. */
export const unsetOption = (...flags: string[]): Option =>
  new Option('--unset <fields...>', 'drop these bounds').choices(flags);

/** The body of a PATCH: the options that were given, and null for those that --unset names. */
export function changesOf({ unset = [], ...given }: { unset?: string[] }): Record<string, unknown> {
  const changes: Record<string, unknown> = given;
  for (const flag of new Set(unset)) {
    const field = new Option(`--${flag}`).attributeName();
    if (field in changes) throw new UsageError(`Give --${flag} or --unset ${flag}, not both.`);
    changes[field] = null;
  }
  if (Object.keys(changes).length === 0) throw new UsageError('Give a field to change; see --help.');
  return changes;
}
