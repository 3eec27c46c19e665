import { lastSegment } from '../skill/name.js';
import type { Placement } from '../store/model.js';
import type { View } from './view.js';

/** The view's listed skills that match, best first. A skill's own name or path always finds it first. */
export async function searchSkills(view: View, query: string): Promise<Placement[]> {
  const ranked = await view.tenant.store.search(view.tenant.id, view.release, query);
  const found = ranked.flatMap((path) => view.skills.get(path) ?? []).filter(({ listed }) => listed);
  const name = query.trim().toLowerCase().replace(/\s+/g, '-');
  const isExact = ({ path }: Placement) => path === name || lastSegment(path) === name;
  return [...new Set([...view.skills.listed.filter(isExact), ...found])];
}
