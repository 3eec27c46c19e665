import { isMap, isScalar, type Pair, type ParsedNode } from 'yaml';
import type { Syntax } from './syntax.js';
import type { Fields, Value } from './value.js';

/** Where a field of a block map is written: the unit that a repair replaces. */
export interface Section {
  key: string;
  value: Value;
  node: ParsedNode | null;
  /** Its first line, and the line after its last. Comments and blank lines before the next field are its own. */
  start: number;
  end: number;
  /** Its own fields, where it is a block map. */
  sections: Section[];
}

const BLANK_TOKENS = new Set<unknown>(['space', 'newline', 'comment']);

export function isBlankToken({ type }: { type: unknown }): boolean {
  return BLANK_TOKENS.has(type);
}

function offsetOf({ srcToken, key }: Pair<ParsedNode, ParsedNode | null>): number {
  const tokens = [...(srcToken?.start ?? []), srcToken?.key, ...(srcToken?.sep ?? [])];
  return tokens.find((token) => token && !isBlankToken(token))?.offset ?? key.range[0];
}

function sectionsOf(node: ParsedNode | null, fields: Value, mapEnd: number, syntax: Syntax): Section[] {
  if (!isMap(node) || node.flow || !(fields instanceof Map)) return [];
  const starts = node.items.map((pair) => syntax.lineAt(offsetOf(pair)));
  const keys = [...fields.keys()];
  return node.items.flatMap(({ key: keyNode, value: child }, at) => {
    const [start = 0, end = mapEnd] = starts.slice(at, at + 2);
    const key = isScalar(keyNode) ? keyNode.source : (keys[at] ?? '');
    const value = fields.get(key);
    return value ? { key, value, node: child, start, end, sections: sectionsOf(child, value, end, syntax) } : [];
  });
}

export function outlineOf(syntax: Syntax, fields: Fields, lineCount: number): Section[] {
  return sectionsOf(syntax.root, fields, lineCount, syntax);
}

/** The comment that directly follows a section's unquoted value, if one does. */
export function commentAfterPlainValue({ node }: Section, { source }: Syntax): string | undefined {
  if (!isScalar(node) || node.type !== 'PLAIN') return undefined;
  const comment = /[ \t]*(#[^\n]*)/y;
  comment.lastIndex = node.range[1];
  return comment.exec(source)?.[1];
}
