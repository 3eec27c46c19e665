import { chmodSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { JUNK } from '../../intake/inspect/entries.js';
import { MAX_SKILL_BYTES } from '../../skill/limits.js';
import { SKILL_FILE } from '../../skill/uri.js';
import { digestOf } from '../../skill/version.js';
import type { Installation } from './state.js';

export const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** A skill, an empty folder, or a link, whose target stays. Anything else suggests that DIR is not for skills alone. */
export function isReplaceable(place: string): boolean {
  const stats = lstatSync(place);
  if (!stats.isDirectory()) return stats.isSymbolicLink();
  return exists(join(place, SKILL_FILE)) || readdirSync(place).length === 0;
}

/** What is no folder, by its path. Caches that running a skill leaves are no edit, but a repository is work. */
function* pathsIn(root: string, folder = ''): Generator<string> {
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
    if (entry.name === '.git' || !JUNK.test(entry.name)) {
      if (entry.isDirectory()) yield* pathsIn(root, `${folder}${entry.name}/`);
      else yield folder + entry.name;
    }
  }
}

function changeTo(file: string, digest: string): string | undefined {
  const stats = lstatSync(file);
  if (!stats.isFile() || stats.size > MAX_SKILL_BYTES) return 'was changed';
  const bytes = readFileSync(file);
  if (digestOf(bytes) === digest) return undefined;
  const withLineFeeds = Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  return digestOf(withLineFeeds) === digest ? "was given CRLF line ends, as by git's core.autocrlf" : 'was changed';
}

/** The first way in which an existing folder differs from what was installed there. */
export function editIn(folder: string, { files }: Installation): string | undefined {
  if (!lstatSync(folder).isDirectory()) return 'it is no longer a folder';
  const expected = new Map(files.map(({ path, digest }) => [path, digest]));
  for (const stored of pathsIn(folder)) {
    // Some file systems give names back decomposed.
    const path = stored.normalize('NFC');
    const digest = expected.get(path);
    const change = digest === undefined ? 'was added' : changeTo(join(folder, stored), digest);
    if (change) return `${path} ${change}`;
    expected.delete(path);
  }
  const [missing] = expected.keys();
  return missing === undefined ? undefined : `${missing} was deleted`;
}

/** For a folder with no edits. A copy or a checkout can lose the bits, and that is nobody's work. */
export function restoreExecutableBits(folder: string, { files }: Installation): void {
  for (const { path } of files.filter(({ executable }) => executable)) {
    const { mode } = lstatSync(join(folder, path));
    if (!(mode & 0o100)) chmodSync(join(folder, path), mode | ((mode & 0o444) >> 2));
  }
}
