import { lstatSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderOf, type Item, joinPath } from '../../intake/inspect/listing.js';
import type { Examination } from '../../intake/inspect.js';
import type { Spool } from '../../intake/tree.js';
import { isError } from '../../skill/note.js';

/** An item's entry keeps the name of the file that its bytes came from, which for a link is its target. */
const pathOnDisk = ({ entry }: Item): string => entry.name.toString();

const fold = (path: string): string => path.normalize('NFC').toLowerCase();

/** The files and folders to rename, each with its new name: deepest first, so that the paths above still hold. */
function renamesOf(files: Item[]): [string, string][] {
  const renames = new Map<string, string>();
  for (const item of files) {
    const present = pathOnDisk(item);
    if (present === item.path || fold(present) !== fold(item.path) || item.notes.some(isError)) continue;
    const [from, to] = [present.split('/'), item.path.split('/')];
    for (const [at, name] of to.entries()) if (name !== from[at]) renames.set(from.slice(0, at + 1).join('/'), name);
  }
  return [...renames].sort(([a], [b]) => b.length - a.length);
}

/** Makes intake's repairs in the author's folder. Gives the paths that it changed, as they were before. */
export function writeRepairs(dir: string, { files, rewritten }: Examination, spool: Spool): string[] {
  const written = new Set<string>();
  for (const item of rewritten) {
    const path = pathOnDisk(item);
    if (item.entry.type !== 'file' || written.has(path) || item.notes.some(isError)) continue;
    writeFileSync(join(dir, path), spool.read(item.entry.content));
    written.add(path);
  }
  for (const [path, name] of renamesOf(files)) {
    const [from, to] = [join(dir, path), join(dir, joinPath(folderOf(path), name))];
    // A disk that ignores case finds the file itself under its new name; anything else there must not be lost.
    const occupant = lstatSync(to, { throwIfNoEntry: false });
    if (occupant && occupant.ino !== lstatSync(from).ino) continue;
    renameSync(from, to);
    written.add(path);
  }
  return [...written];
}
