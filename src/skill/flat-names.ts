import { hash } from 'node:crypto';
import { lastSegment, MAX_NAME_LENGTH } from './name.js';

const HASH_LENGTH = 8;

function countsOf(names: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

const hyphenated = (path: string): string => path.replaceAll('/', '-');

function hashed(path: string, attempt: number): string {
  const stem = lastSegment(path).slice(0, MAX_NAME_LENGTH - HASH_LENGTH - 1);
  return `${stem.replace(/-$/, '')}-${hash('sha256', `${attempt} ${path}`).slice(0, HASH_LENGTH)}`;
}

/**
 * A distinct, valid name for each path, where skills share one namespace: folders, plugins, prompts. It is the
 * skill's own unless another has that too; then its path with hyphens; and failing that, its name and a hash.
 */
export function flatNames(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  const ownCounts = countsOf(paths.map(lastSegment));
  const clashing: string[] = [];
  for (const path of paths) {
    const own = lastSegment(path);
    if (own === path || ownCounts.get(own) === 1) names.set(path, own);
    else clashing.push(path);
  }
  const taken = new Set(names.values());
  const longCounts = countsOf(clashing.map(hyphenated));
  for (const path of clashing) {
    let name = hyphenated(path);
    if (name.length > MAX_NAME_LENGTH || longCounts.get(name) !== 1) name = hashed(path, 0);
    for (let attempt = 1; taken.has(name); attempt++) name = hashed(path, attempt);
    taken.add(name);
    names.set(path, name);
  }
  return names;
}
