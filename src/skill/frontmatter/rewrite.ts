import type { Line } from './fences.js';
import { isBlankToken, type Section } from './outline.js';
import type { Syntax } from './syntax.js';
import type { Fields } from './value.js';
import { writeField } from './write.js';

/** Replaces whole fields in the author's lines, and keeps their comments. */
export class Rewriter {
  readonly #comments = new Map<number, string>();
  readonly #contentLines = new Set<number>();

  constructor(
    private readonly lines: Line[],
    syntax: Syntax,
    private readonly unportable: Set<number>,
  ) {
    for (const token of syntax.tokens) {
      if (token.type === 'comment') this.#comments.set(token.line, token.source);
      if (isBlankToken(token)) continue;
      for (const [at, part] of token.source.split('\n').entries()) {
        if (/[^ ]/.test(part)) this.#contentLines.add(token.line + at);
      }
    }
  }

  /** Only the fields that changed or are unportable are written anew; a new one goes first. */
  patch(sections: Section[], fields: Fields): Line[] {
    const [first] = sections;
    if (!first || this.#isUnportable(0, first.start)) return this.replaceAll(fields);
    const present = new Set(sections.map(({ key }) => key));
    const added = Array.from(fields).flatMap(([key, value]) => (present.has(key) ? [] : writeField(key, value)));
    return [
      ...this.lines.slice(0, first.start),
      ...this.#alignedWith(first.start, added),
      ...sections.flatMap((section) => this.#patchSection(section, fields)),
    ];
  }

  replaceAll(fields: Fields): Line[] {
    const written = Array.from(fields).flatMap(([key, value]) => writeField(key, value));
    const end = this.lines[0]?.end ?? '\n';
    return [...this.#comments.values(), ...written].map((text) => ({ text, end }));
  }

  #patchSection(section: Section, fields: Fields): Line[] {
    const { key, start, end, sections } = section;
    const value = fields.get(key);
    if (value === section.value && !this.#isUnportable(start, end)) return this.lines.slice(start, end);
    const inner = sections[0]?.start;
    if (inner !== undefined && value instanceof Map && !this.#isUnportable(start, Math.max(inner, start + 1))) {
      return [...this.lines.slice(start, inner), ...sections.flatMap((child) => this.#patchSection(child, value))];
    }
    return this.#replace(section, value ? writeField(key, value) : []);
  }

  /** A comment on the field's first line stays there; those from within it move above it. */
  #replace({ start, end }: Section, [head, ...tail]: string[]): Line[] {
    let after = end;
    while (after > start + 1 && !this.#contentLines.has(after - 1)) after--;
    const written: string[] = [];
    for (let line = head === undefined ? start : start + 1; line < after; line++) {
      const comment = this.#comments.get(line);
      if (comment) written.push(comment);
    }
    const comment = this.#comments.get(start);
    if (head !== undefined) written.push(comment ? `${head} ${comment}` : head);
    const following = this.lines.slice(after, end).map((line) => (line.text.trim() ? line : { ...line, text: '' }));
    return [...this.#alignedWith(start, [...written, ...tail]), ...following];
  }

  #alignedWith(line: number, texts: string[]): Line[] {
    const { text: model = '', end = '\n' } = this.lines[line] ?? {};
    const indent = ' '.repeat(Math.max(0, model.search(/[^ ]/)));
    return texts.map((text) => ({ text: indent + text, end }));
  }

  #isUnportable(start: number, end: number): boolean {
    for (let line = start; line < end; line++) if (this.unportable.has(line)) return true;
    return false;
  }
}
