import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { ZipFile } from 'yazl';

type Bytes = string | Uint8Array;

/** An upload's files by their paths. */
export type Files = Record<string, Bytes | { content: Bytes; executable?: boolean }>;

export function listFiles(files: Files) {
  return Object.entries(files).map(([path, file]) => {
    const { content, executable } = typeof file === 'string' || file instanceof Uint8Array ? { content: file } : file;
    return { path, bytes: Buffer.from(content), mode: executable ? 0o755 : 0o644 };
  });
}

/** A tar from tar-stream's headers, for links, devices and the like. */
export function tarOfEntries(entries: { name: string; content?: Bytes; [field: string]: unknown }[]) {
  const archive = pack();
  for (const { content = '', ...header } of entries) {
    archive.entry({ mtime: new Date(0), ...header }, Buffer.from(content));
  }
  archive.finalize();
  return buffer(archive);
}

export function tarOf(files: Files) {
  return tarOfEntries(listFiles(files).map(({ path, bytes, mode }) => ({ name: path, content: bytes, mode })));
}

export async function tarGzOf(files: Files) {
  return gzipSync(await tarOf(files));
}

/** `options` are yazl's, for each file. */
export function zipOf(files: Files, options = {}) {
  const archive = new ZipFile();
  for (const { path, bytes, mode } of listFiles(files)) {
    archive.addBuffer(bytes, path, { mode: 0o100000 | mode, mtime: new Date(2020, 0), ...options });
  }
  archive.end();
  return buffer(archive.outputStream);
}

/** A form has no place for executable bits. */
export function formOf(files: Files, field = 'files') {
  const form = new FormData();
  for (const { path, bytes } of listFiles(files)) form.append(field, new Blob([bytes]), path);
  return form;
}
