import picomatch from 'picomatch';
import type { Placement } from '../store/model.js';

/** Each wildcard multiplies the worst-case time of a match. */
const MAX_WILDCARDS = 3;

export const GLOB_RULE = `a skill path with up to ${MAX_WILDCARDS} of * and **, any ?, {a,b}, and perhaps a leading ! to leave out`;

export function isGlob(text: string): boolean {
  const wildcards = text.match(/\*+/g)?.length ?? 0;
  return text.length <= 256 && wildcards <= MAX_WILDCARDS && /^!?[a-z0-9*?{][a-z0-9*?{},/-]*$/.test(text);
}

export function pathMatcher(include: string[] | null): (path: string) => boolean {
  if (!include) return () => true;
  const wanted = include.filter((glob) => !glob.startsWith('!'));
  const ignore = include.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(wanted.length > 0 ? wanted : '**', { ignore });
  return (path) => matches(path);
}

/** A nested skill is shown or hidden with its top-level skill, whose manifest lists its files. */
export function placementFilter(include: string[] | null): (placement: Placement) => boolean {
  const matches = pathMatcher(include);
  return ({ root }) => matches(root);
}
