import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import type { UploadBody } from '../../src/intake/upload.js';
import { type Files, listFiles } from '../archives.js';

export const PLAIN_OPTIONS = {
  prefix: '',
  layout: 'flat',
  strip: 0,
  fix: false,
  strict: false,
  skipInvalid: false,
  refuseSuspicious: false,
} as const;

export const skillText = (name: string) => `---\nname: ${name}\ndescription: Does ${name}.\n---\nSteps.\n`;

export function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'skilldepot-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function folderOf(files: Files) {
  const dir = temporaryFolder();
  for (const { path, bytes, mode } of listFiles(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), bytes, { mode });
  }
  return dir;
}

/** The bytes and the type that `fetch` would send. */
export async function encode(content: Uint8Array | string | FormData, contentType?: string) {
  const response = new Response(content as BodyInit);
  const bytes = Buffer.from(await response.arrayBuffer());
  return { bytes, contentType: contentType ?? response.headers.get('content-type') ?? undefined };
}

export async function bodyOf(content: Uint8Array | string | FormData, type?: string): Promise<UploadBody> {
  const { bytes, contentType } = await encode(content, type);
  return { stream: Readable.from([bytes], { objectMode: false }), contentType, contentLength: bytes.length };
}
