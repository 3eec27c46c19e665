const SENTENCE_END = /[.!?](?=\s)|[。！？]/g;
const WORD_END = /\S(?=\s)|[，、；]/g;

export function lengthOf(text: string): number {
  return Array.from(text).length;
}

/** Cuts to `limit` code points: at the end of a sentence or else of a word, where that keeps at least half. */
export function shorten(text: string, limit: number): string {
  const whole = text.trim();
  const kept = Array.from(whole).slice(0, limit).join('');
  if (kept === whole) return whole;
  const withNext = whole.slice(0, kept.length + 1);
  for (const boundary of [SENTENCE_END, WORD_END]) {
    const last = Array.from(withNext.matchAll(boundary)).findLast(({ index }) => index < kept.length);
    if (last && last.index >= kept.length / 2) return kept.slice(0, last.index + 1);
  }
  return kept.trimEnd();
}
