/** How much of each SKILL.md is searched. */
export const INDEXED_BODY_BYTES = 64 * 1024;

const MAX_QUERY_WORDS = 32;

const UNSPACED_RUN = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}ー々]+/gu;

/** Tested first, since most text has none and this is far quicker than a look-up of scripts. */
const MAY_BE_UNSPACED = /[\u1100-\u11ff\u2e80-\ud7ff\ud840-\ud8bf\uf900-\ufaff]/;

/** These are in nearly every skill: they would only make a search slow. */
const STOP_WORDS = new Set(
  'a an and are as at be by can do for from how i in is it me my of on or our that the this to we what with'.split(' '),
);

function pairsOf(characters: string[]): string[] {
  return characters.slice(1).map((next, index) => characters[index] + next);
}

function splitRuns(text: string, wordsOf: (characters: string[]) => string[]): string {
  const normal = text.normalize('NFKC');
  return MAY_BE_UNSPACED.test(normal)
    ? normal.replace(UNSPACED_RUN, (run) => ` ${wordsOf([...run]).join(' ')} `)
    : normal;
}

/** Text for the index. Japanese and Chinese have no spaces between words, so each character and each pair is one. */
export function indexedText(text: string): string {
  return splitRuns(text, (characters) => [...characters, ...pairsOf(characters)]);
}

/** The index holds none, so that "é", "è" and "e" in one query would be the same work three times over. */
const withoutAccents = (text: string): string =>
  text
    .normalize('NFD')
    .replace(/([a-z])\p{M}+/gu, '$1')
    .normalize('NFC');

/** The words of a query: letters and digits alone, so that none can be taken for syntax. */
export function queryWords(query: string): string[] {
  const text = splitRuns(query, (characters) => (characters.length === 1 ? characters : pairsOf(characters)));
  const words = [...new Set(withoutAccents(text.toLowerCase()).match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu))];
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  return (telling.length > 0 ? telling : words).slice(0, MAX_QUERY_WORDS);
}
