import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import yauzl from 'yauzl';
import { type Files, listFiles } from './archives.js';
import { skillMd } from './harness.js';

// A tree maps each file's path to its bytes, as latin1 so that differences are readable, and its executable bit.

const fileOf = (bytes, mode) => ({ bytes: bytes.toString('latin1'), executable: (mode & 0o100) !== 0 });

export const treeOf = (files: Files) =>
  Object.fromEntries(listFiles(files).map(({ path, bytes, mode }) => [path, fileOf(bytes, mode)]));

/** Without what `sync` keeps for itself. */
export function treeOnDisk(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => !path.startsWith('.skilldepot-sync'));
  const files = paths.map((path) => [path, statSync(join(folder, path))]).filter(([, stats]) => stats.isFile());
  return Object.fromEntries(files.map(([path, { mode }]) => [path, fileOf(readFileSync(join(folder, path)), mode)]));
}

export async function treeInZip(bytes) {
  const zip = await yauzl.fromBufferPromise(Buffer.from(bytes));
  const tree = {};
  for await (const entry of zip.eachEntry()) {
    tree[entry.fileName] = fileOf(
      await buffer(await zip.openReadStreamPromise(entry)),
      entry.externalFileAttributes >>> 16,
    );
  }
  return tree;
}

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, file]) => [`${folder}/${path}`, file]));

/** An empty folder that lasts as long as the running test. */
export function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'skilldepot-tree-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The skill `mixed`: every kind of file that is easy to damage on the way. */
export const MIXED: Files = {
  'SKILL.md': skillMd('mixed'),
  'scripts/run.sh': { content: '#!/bin/sh\r\necho hi\n', executable: true },
  'assets/logo.png': Uint8Array.of(0x89, 0x50, 0xff, 0, 1),
  'notes/50% off #1?.md': '\ufeffwith a BOM',
  'notes/a%20b.md': 'a literal percent sign',
  'notes/請求書.txt': '請求書',
  empty: '',
};
