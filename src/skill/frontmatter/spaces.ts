import { error, type Note } from '../note.js';
import type { Line } from './fences.js';
import { codePointName, type Syntax } from './syntax.js';

/** The lines, less the blanks that end those of `|` and `>` blocks: nobody sees them, but YAML keeps them. */
export function trimBlocks(lines: Line[], { tokens }: Syntax): { lines: Line[]; first: number } | undefined {
  const trimmed = [...lines];
  let first: number | undefined;
  let inBlock = false;
  for (const { type, source, line } of tokens) {
    if (type === 'block-scalar-header') inBlock = true;
    if (type !== 'scalar' || !inBlock) continue;
    inBlock = false;
    const count = source.split('\n').length - 1;
    for (const [at, { text, end }] of lines.slice(line, line + count).entries()) {
      if (!/[ \t]$/.test(text)) continue;
      trimmed[line + at] = { text: /^.*[^ \t]/s.exec(text)?.[0] ?? '', end };
      first ??= line + at;
    }
  }
  return first === undefined ? undefined : { lines: trimmed, first };
}

/** A space or colon from a web page or an input method, as indentation or after a key. */
const LOOKALIKE = /^ *(?:[\w-]+:)?([^\S \t])|^ *[\w-]+(：)/;

/** Names the character that looks like YAML's syntax but is none, since no editor shows it. */
export function findLookalike(lines: Line[]): Note | undefined {
  for (const [line, { text }] of lines.entries()) {
    const [, space, colon] = LOOKALIKE.exec(text) ?? [];
    const found = space ?? colon;
    if (!found) continue;
    const [kind, ordinary] = space ? ['no-break or wide space', 'space'] : ['wide colon', 'colon and a space'];
    const message = `YAML does not know the ${kind} ${codePointName(found)} on this line. Type an ordinary ${ordinary}.`;
    return error('yaml-invalid', message, { line });
  }
  return undefined;
}
