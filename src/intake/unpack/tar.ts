import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract, type Header } from 'tar-stream';
import { MAX_SKILL_BYTES } from '../../skill/limits.js';
import { Refusal } from '../../skill/refusal.js';
import { chunksOf } from '../scratch.js';
import { type Collector, quoteName, undecode } from './collector.js';

const BLOCK_BYTES = 512;

/** The most that may lie between two entries' bytes, or after the last: headers, extended attributes and padding. */
const MAX_GAP_BYTES = 8 * 2 ** 20;

/** What headers may add to the unpacked size, for each entry that an upload may hold. */
const HEADER_BYTES_PER_ENTRY = 2048;

type TarHeader = Header & { byteOffset: number; pax: Record<string, string> | null };

export async function unpackTar(fd: number, size: number, gzipped: boolean, collector: Collector): Promise<void> {
  // Latin-1 maps bytes to characters one to one, so names come through undecoded.
  const parser = extract({ filenameEncoding: 'latin1' } as object);
  const mostBytes = collector.limits.unpackedBytes + collector.limits.entries * HEADER_BYTES_PER_ENTRY + MAX_GAP_BYTES;
  let entriesEnd = 0;

  parser.on('entry', (anyHeader, stream, next) => {
    const header = anyHeader as TarHeader;
    const chunks: Buffer[] = [];
    const attempt = (step: () => void) => {
      try {
        step();
      } catch (error) {
        parser.destroy(error as Error);
      }
    };
    attempt(() => {
      const name = nameOf(header.name, header.pax?.path);
      // A folder's size, where it states one, is followed by no bytes.
      const length = header.type === 'directory' ? 0 : header.size;
      // The parser lets a size that is no number through, and would wait for its bytes for ever.
      if (!Number.isSafeInteger(length)) throw new Error(`${quoteName(name)} has no valid size`);
      collector.admit(name, length);
      entriesEnd = header.byteOffset + Math.ceil(length / BLOCK_BYTES) * BLOCK_BYTES;
      const finish = () =>
        attempt(() => {
          collect(name, header, chunks, collector);
          next();
        });
      if (length === 0) return queueMicrotask(finish);
      stream.on('data', (chunk) => {
        if (length <= MAX_SKILL_BYTES) chunks.push(chunk as Buffer);
      });
      stream.on('end', finish);
    });
  });

  let seen = 0;
  let tail: Buffer = Buffer.alloc(0);
  async function* measure(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      seen += chunk.length;
      if (seen > mostBytes || seen - entriesEnd > MAX_GAP_BYTES) {
        throw collector.tooManyBytes("this archive's headers and padding are far larger than its files need");
      }
      tail = Buffer.concat([tail, chunk.subarray(-BLOCK_BYTES)]).subarray(-BLOCK_BYTES);
      yield chunk;
    }
  }

  const file = Readable.from(chunksOf(fd, size), { highWaterMark: 1 });
  try {
    await pipeline(measure(gzipped ? gunzipped(file) : file), parser as unknown as NodeJS.WritableStream);
  } finally {
    file.destroy();
  }
  // The parser takes an archive that was cut between two entries for a whole one, and `prune` would act on that.
  if (seen < entriesEnd + BLOCK_BYTES || tail.some((byte) => byte !== 0)) throw new Error('its end is missing');
}

/** Not a `pipeline`, which fails where gzip ends before its file does: bsdtar pads what it writes to a pipe. */
function gunzipped(file: Readable): Readable {
  const gunzip = createGunzip({ chunkSize: 256 * 1024 });
  return file.on('error', (error) => gunzip.destroy(error)).pipe(gunzip);
}

function nameOf(latin1: string, fromPax: string | undefined): Buffer {
  return fromPax ? undecode(fromPax) : Buffer.from(latin1, 'latin1');
}

function collect(name: Buffer, header: TarHeader, chunks: Buffer[], collector: Collector): void {
  // GNU's old sparse type comes as no type at all.
  if (!header.type || (header.pax && Object.keys(header.pax).some((key) => key.startsWith('GNU.sparse.')))) {
    const message = `${quoteName(name)} is a sparse file or of an unknown type. Pack without --sparse, or send a zip.`;
    throw new Refusal('malformed', 'unsupported-archive', message);
  }
  switch (header.type) {
    case 'directory':
      return;
    case 'file':
    case 'contiguous-file': {
      // Old archivers mark a folder by its trailing slash alone.
      if (header.size === 0 && header.name.endsWith('/')) return;
      const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      if (header.size > MAX_SKILL_BYTES) collector.addOversized(name, header.size);
      else collector.addFile(name, bytes, (header.mode & 0o100) !== 0);
      return;
    }
    case 'symlink':
    case 'link': {
      const target = nameOf(header.linkname ?? '', header.pax?.linkpath);
      collector.addLink(name, header.type === 'link' ? 'hardlink' : 'symlink', target);
      return;
    }
    default:
      collector.addDevice(name);
  }
}
