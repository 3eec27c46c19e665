import { MAX_NAME_LENGTH } from './name.js';

/** The nearest valid name; empty where the text has no Latin letter and no digit. */
export function slugOf(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .match(/[a-z\d]+/g);
  return (words ?? []).join('-').slice(0, MAX_NAME_LENGTH).replace(/-$/, '');
}
