import { isMap, isScalar, isSeq, type Pair, type ParsedNode, type Scalar } from 'yaml';
import type { Syntax } from './syntax.js';

/** Characters that some parsers refuse, skip or take for a line break. Only an escape carries them safely. */
export const AMBIGUOUS_CHARACTER = /[\x7f-\x9f\u2028\u2029\uFEFF\uFFFE\uFFFF]/;

const UNPORTABLE_TOKENS = new Set<unknown>(['anchor', 'alias', 'tag', 'explicit-key-ind', 'byte-order-mark']);

/** A tab before a line's content, or on a blank last line. */
const TAB_INDENT = /^[ -]*\t[ \t]*(?:[^ \t\n#]|\n(?![\s\S]))/gm;

function isPortableBlock(node: Scalar.Parsed, source: string): boolean {
  const [header = '', ...body] = source.slice(node.range[0], node.range[1]).split('\n');
  const indent = body.find((line) => /[^ ]/.test(line))?.search(/[^ ]/);
  return (
    indent !== undefined &&
    /^[|>][+-]?(?:[ \t]|$)/.test(header) &&
    // Hosts differ on whether the line break before the closing fence belongs to the YAML.
    !node.source.endsWith('\n\n') &&
    body.every((line) => !/^ *\t/.test(line) && (/[^ ]/.test(line) || line.length <= indent)) &&
    !/^[ \n]*\t/.test(source.slice(node.range[1]))
  );
}

function isPortableScalar(node: Scalar.Parsed, source: string): boolean {
  if (node.type === 'PLAIN') return !node.source.startsWith('?');
  if (node.type === 'BLOCK_FOLDED' || node.type === 'BLOCK_LITERAL') return isPortableBlock(node, source);
  return !source.slice(node.range[0], node.range[1]).includes('\n');
}

function isPortablePair({ key, value }: Pair<ParsedNode, ParsedNode | null>, flow: boolean, source: string): boolean {
  if (!isScalar(key) || typeof key.value !== 'string' || !value) return false;
  if (flow && value.range[0] === value.range[1]) return false;
  const colon = key.type === 'PLAIN' ? /[ \t]*:[ \t\n]/y : /:/y;
  colon.lastIndex = key.range[1];
  return colon.test(source);
}

/**
 * The lines that leave the YAML which every host reads alike: block maps and lists, string keys, plain and block
 * scalars, and quoted strings and flow collections on one line. The official client reads little else.
 */
export function unportableLines({ source, root, tokens, lineAt }: Syntax): Set<number> {
  const lines = new Set<number>();
  const mark = (node: ParsedNode) => lines.add(lineAt(node.range[0]));
  const visit = (node: ParsedNode | null): void => {
    if (isScalar(node) && !isPortableScalar(node, source)) mark(node);
    if (!isMap(node) && !isSeq(node)) return;
    // `[a: b]` holds a map without braces, which has no token of its own.
    if (node.flow && (!node.srcToken || lineAt(node.range[0]) !== lineAt(node.range[1] - 1))) mark(node);
    if (isSeq(node)) node.items.forEach(visit);
    else {
      for (const pair of node.items) {
        if (!isPortablePair(pair, node.flow === true, source)) mark(pair.key ?? node);
        visit(pair.key);
        visit(pair.value);
      }
    }
  };
  visit(root);
  if (root && isMap(root) && root.flow) mark(root);
  let afterComment = false;
  let lastLine = -1;
  for (const { type, source: text, line } of tokens) {
    // After a line with only a comment, the library forgets how far a value's later lines must be indented.
    if (afterComment && (type === 'block-scalar-header' || (type === 'scalar' && text.includes('\n')))) lines.add(line);
    if (type !== 'space' && type !== 'newline')
      [afterComment, lastLine] = [type === 'comment' && line > lastLine, line];
    if (UNPORTABLE_TOKENS.has(type) || AMBIGUOUS_CHARACTER.test(text)) lines.add(line);
  }
  if (source.includes('\t')) for (const { index } of source.matchAll(TAB_INDENT)) lines.add(lineAt(index));
  return lines;
}
