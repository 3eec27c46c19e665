import { closeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { openScratch, writeAt } from '../../../src/intake/scratch.js';
import { createSpool } from '../../../src/intake/spool.js';
import type { Spool, Unpacked } from '../../../src/intake/tree.js';
import { unpackBody } from '../../../src/intake/unpack/body.js';
import { DEFAULT_UPLOAD_LIMITS } from '../../../src/intake/upload.js';
import { encode } from '../receiving.js';

/** Each entry as a name and a short description: a file's text, with `*` after it if it is executable. */
export function summarize({ entries }: Unpacked, spool: Spool): Record<string, string> {
  return Object.fromEntries(
    entries.map((entry) => {
      const name = entry.name.toString();
      if (entry.type === 'file') return [name, spool.read(entry.content).toString() + (entry.executable ? '*' : '')];
      if (entry.type === 'oversized') return [name, `oversized ${entry.size}`];
      return [name, entry.type === 'device' ? 'device' : `${entry.type} ${entry.target}`];
    }),
  );
}

export async function unpack(content: Uint8Array | string | FormData, { type = undefined, ...limits } = {}) {
  const { bytes, contentType } = await encode(content, type);
  const spool = createSpool();
  const fd = openScratch(tmpdir());
  try {
    writeAt(fd, 0, bytes);
    const body = { fd, size: bytes.length, contentType };
    const unpacked = await unpackBody(body, spool, { ...DEFAULT_UPLOAD_LIMITS, ...limits }, tmpdir());
    return { ...unpacked, files: summarize(unpacked, spool) };
  } finally {
    closeSync(fd);
    spool.close();
  }
}
