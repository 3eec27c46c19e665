import type { Note } from '../note.js';
import { buildFields } from './build.js';
import type { Line } from './fences.js';
import { CONTROL_CHARACTER, parseSyntax } from './syntax.js';
import { writeQuoted } from './write.js';

/** Indentation with any list dashes; a key and its colon, if there is one; the value. */
const LINE_PARTS = /^((?: *- )* *)([\p{L}\d_][\p{L}\d_.-]*:(?:[ \t]+|$))?(.*)$/su;

const indentOf = (text: string): number => text.search(/[^ ]/);

const isBlank = (text: string): boolean => /^[ \t]*(?:#|$)/.test(text);

function breaksYaml(value: string, hasAnchors: boolean): boolean {
  if (CONTROL_CHARACTER.test(value)) return false;
  if (/^[\p{L}\d]/u.test(value)) return /:(?:[ \t]|$)/.test(value.split(/[ \t]#/, 1)[0] ?? '');
  // On its own, a sound alias would seem broken.
  if (hasAnchors && /^[*&![{]/.test(value) && value.includes('*')) return false;
  const syntax = parseSyntax([{ text: `key: ${value}`, end: '\n' }]);
  const notes: Note[] = [];
  if ('code' in syntax) notes.push(syntax);
  else buildFields(syntax, notes);
  return notes.some(({ code }) => code === 'yaml-invalid' || (code === 'value-not-json' && value.startsWith('{{')));
}

/** Quotes each one-line value that is no YAML as it stands, and tells which lines those were. */
export function quoteBrokenValues(original: Line[]): { lines: Line[]; changed: number[] } {
  const lines = [...original];
  const changed: number[] = [];
  const hasAnchors = lines.some(({ text }) => /(?:^|[:-]) *&\S/.test(text));
  const filled = [...lines.entries()].filter(([, { text }]) => !isBlank(text));
  // Lines indented past this column carry on a value that began above them.
  let valueColumn = Number.POSITIVE_INFINITY;
  for (const [at, [number, { text, end }]] of filled.entries()) {
    if (indentOf(text) > valueColumn) continue;
    const [, lead = '', key = '', rest = ''] = LINE_PARTS.exec(text) ?? [];
    const dash = lead.lastIndexOf('-');
    if (isBlank(rest)) valueColumn = Number.POSITIVE_INFINITY;
    else valueColumn = key ? lead.length : dash >= 0 ? dash : Math.max(0, lead.length - 1);
    const carriesOn = indentOf(filled[at + 1]?.[1].text ?? '') > valueColumn;
    // A list item such as `- two words: text` is a map.
    const isValue = key !== '' || (dash >= 0 && !/:(?:[ \t]|$)/.test(rest));
    const value = rest.trimEnd();
    if (!isValue || isBlank(rest) || carriesOn || !breaksYaml(value, hasAnchors)) continue;
    lines[number] = { text: lead + key + writeQuoted(value), end };
    changed.push(number);
  }
  return { lines, changed };
}
