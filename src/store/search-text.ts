const UNSPACED_RUN = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}ー々]+/gu;

function bigramsOf(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((next, index) => characters[index] + next);
}

/** Text for the index. Japanese and Chinese have no spaces between words, so every pair of characters becomes one. */
export function indexedText(text: string): string {
  return text.normalize('NFKC').replace(UNSPACED_RUN, (run) => ` ${bigramsOf(run).join(' ')} `);
}

/** The words of a query: letters and digits alone, so that none can be taken for syntax. */
export function queryWords(query: string): string[] {
  return [...new Set(indexedText(query.toLowerCase()).match(/[\p{L}\p{N}\p{M}]+/gu))].slice(0, 32);
}
