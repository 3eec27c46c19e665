import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import yauzl from 'yauzl';
import { MAX_SKILL_BYTES, MAX_SKILL_FILES } from '../../skill/limits.js';
import { quoted } from '../../skill/note.js';
import { SKILL_FILE } from '../../skill/uri.js';
import { digestOf, skillDigestOf } from '../../skill/version.js';
import type { Installation } from './state.js';

type SkillFiles = Installation['files'];

/** Empty, dot-only (Windows drops trailing dots and spaces), a drive, or git's folder, whose settings can run programs. */
const UNSAFE_SEGMENT = /^[. ]*$|^[a-z]:|[\\\p{Cc}]|^\.git[. ]*$/iu;

/** On Windows a colon names a hidden stream of another file. */
const isUnsafe = (segment: string): boolean =>
  UNSAFE_SEGMENT.test(segment) || (process.platform === 'win32' && segment.includes(':'));

async function filesIn(archive: Buffer): Promise<(SkillFiles[number] & { bytes: Buffer })[]> {
  const zip = await yauzl.fromBufferPromise(archive, { strictFileNames: true });
  const files = [];
  let size = 0;
  for await (const entry of zip.eachEntry()) {
    size += entry.uncompressedSize;
    if (size > MAX_SKILL_BYTES || files.length === MAX_SKILL_FILES)
      throw new Error('It is larger than a skill may be.');
    const path = entry.fileName;
    if (path.split('/').some(isUnsafe)) throw new Error(`It has a file at the unsafe path ${quoted(path)}.`);
    const bytes = await buffer(await zip.openReadStreamPromise(entry));
    const executable = ((entry.externalFileAttributes >>> 16) & 0o100) !== 0;
    files.push({ path, digest: digestOf(bytes), executable, bytes });
  }
  return files;
}

/** Checks a skill's zip against its digest, then writes it to a new folder: plain files only, never links. */
export async function unpackSkill(archive: Buffer, digest: string, folder: string): Promise<SkillFiles> {
  const files = await filesIn(archive);
  if (skillDigestOf(files) !== digest) throw new Error("What the server sent does not match the skill's digest.");
  if (!files.some(({ path }) => path === SKILL_FILE)) throw new Error(`It has no ${SKILL_FILE}.`);
  for (const { path, bytes, executable } of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { flag: 'wx', mode: executable ? 0o777 : 0o666 });
  }
  return files.map(({ bytes: _, ...file }) => file);
}
