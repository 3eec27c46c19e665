import { lastSegment } from '../skill/name.js';
import type { Placement } from '../store/model.js';
import { queryWords } from '../store/search-text.js';
import type { View } from './view.js';

/** Shorter pieces of a word are in too many names to mean anything. */
const MIN_FRAGMENT_LENGTH = 3;

/**
 * The view's listed skills that match, best first: the skill of that very path or name, those whose name has every
 * word, the rest as the index ranks them, and last those whose path merely contains the text.
 */
export async function searchSkills(view: View, query: string): Promise<Placement[]> {
  const ranked = await view.tenant.store.search(view.tenant.id, view.release, query);
  const found = ranked.flatMap((path) => view.skills.get(path) ?? []).filter(({ listed }) => listed);

  const typed = query
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-');
  const containing = view.skills.listed.filter(({ path }) => path.includes(typed));
  const words = queryWords(query).map((word) => `-${word}-`);
  const isInName = ({ path }: Placement) => words.every((word) => `-${lastSegment(path)}-`.includes(word));
  return [
    ...new Set([
      ...containing.filter(({ path }) => path === typed),
      ...containing.filter(({ path }) => lastSegment(path) === typed),
      ...found.filter(isInName),
      ...found,
      ...(typed.length >= MIN_FRAGMENT_LENGTH ? containing : []),
    ]),
  ];
}
