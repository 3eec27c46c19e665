export const BLOCK_BYTES = 512;

/** What unpacking needs of a header (POSIX, "ustar Interchange Format"). Names are Latin-1: a character for each byte. */
export interface TarHeader {
  name: string;
  /** The `typeflag` character. */
  type: string;
  size: number;
  executable: boolean;
  target: string;
}

const CHECKSUM_START = 148;
const CHECKSUM_END = 156;

function textAt(block: string, start: number, length: number): string {
  const end = block.indexOf('\0', start);
  return block.slice(start, end < 0 ? start + length : Math.min(end, start + length));
}

/** Octal digits or, as GNU writes a number too large for them, base 256 after the byte 0x80. */
function numberAt(block: string, start: number, length: number): number {
  const field = block.slice(start, start + length);
  if (field[0] === '\x80') return Array.from(field.slice(1)).reduce((sum, byte) => sum * 256 + byte.charCodeAt(0), 0);
  const digits = /^ *([0-7]*)(?:[ \0]|$)/.exec(field)?.[1];
  return digits === undefined ? Number.NaN : Number.parseInt(digits || '0', 8);
}

/** Gives nothing for a block of zeros, which marks an archive's end. */
export function parseHeader(bytes: Buffer): TarHeader | undefined {
  let sum = 0;
  for (let at = 0; at < BLOCK_BYTES; at++) sum += bytes[at] as number;
  if (sum === 0) return undefined;
  for (let at = CHECKSUM_START; at < CHECKSUM_END; at++) sum += 0x20 - (bytes[at] as number);
  const block = bytes.toString('latin1');
  if (sum !== numberAt(block, CHECKSUM_START, 8)) {
    throw new Error('it holds something that is no tar header');
  }
  // GNU has a space after "ustar", and keeps times where POSIX keeps the start of a long name.
  const prefix = block.startsWith('ustar\0', 257) ? textAt(block, 345, 155) : '';
  return {
    name: (prefix && `${prefix}/`) + textAt(block, 0, 100),
    type: textAt(block, 156, 1) || '0',
    size: numberAt(block, 124, 12),
    executable: (numberAt(block, 100, 8) & 0o100) !== 0,
    target: textAt(block, 157, 100),
  };
}

/** What the records of a PAX header, each "LENGTH key=value\n", put in place of the next header's fields. */
export function parsePax(records: string): Partial<TarHeader> {
  const fields: Partial<TarHeader> = {};
  const record = /(\d{1,8}) ([^=]*)=/y;
  for (let start = 0; start < records.length && records[start] !== '\0'; ) {
    record.lastIndex = start;
    const [, length, key = ''] = record.exec(records) ?? [];
    start += Number(length);
    if (records[start - 1] !== '\n' || start <= record.lastIndex) throw new Error('a PAX header is broken');
    const value = records.slice(record.lastIndex, start - 1);
    if (key.startsWith('GNU.sparse.')) fields.type = 'S';
    else if (value && key === 'path') fields.name = value;
    else if (value && key === 'linkpath') fields.target = value;
    else if (value && key === 'size') fields.size = /^\d+$/.test(value) ? Number(value) : Number.NaN;
  }
  return fields;
}
