import { constants } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { crc32, inflateRawSync } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { Refusal } from '../../skill/refusal.js';
import { readAt } from '../scratch.js';
import { type Collector, MAX_FILE_BYTES, quoteName } from './collector.js';

// The numbers of PKWARE's APPNOTE, sections 4.4.2, 4.4.5 and 4.6.9.
const SYSTEMS_WITH_MODES = new Set([3, 19]);
const STORED = 0;
const DEFLATED = 8;
const UNICODE_PATH_FIELD = 0x7075;

const WINDOW_BYTES = 32 * 1024;

/** Reads on this thread, and ahead: a trip to the thread pool for each header costs more than the rest of unpacking. */
class BlockingReader extends yauzl.RandomAccessReader {
  /** The last used comes first. There are two, since reading goes to and fro between the directory and the files. */
  #windows: { start: number; bytes: Buffer }[] = [];

  constructor(private readonly fd: number) {
    super();
  }

  bytesAt(position: number, length: number): Buffer {
    const window = this.#windows.find(
      ({ start, bytes }) => start <= position && position + length <= start + bytes.length,
    ) ?? { start: position, bytes: readAt(this.fd, position, Math.max(length, WINDOW_BYTES)) };
    if (window !== this.#windows[0]) this.#windows = [window, ...this.#windows.slice(0, 1)];
    return window.bytes.subarray(position - window.start, position - window.start + length);
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, bytesRead?: number) => void,
  ): void {
    let bytesRead: number;
    try {
      bytesRead = this.bytesAt(position, length).copy(buffer, offset);
    } catch (error) {
      done(error as Error);
      return;
    }
    done(null, bytesRead);
  }
}

export async function unpackZip(fd: number, size: number, collector: Collector): Promise<void> {
  const reader = new BlockingReader(fd);
  const zip = await yauzl.fromRandomAccessReaderPromise(reader, size, { decodeStrings: false });
  if (zip.entryCount > collector.limits.entries) {
    throw collector.tooManyEntries(`this zip has ${zip.entryCount.toLocaleString('en')}`);
  }
  let packedBytes = 0;
  for await (const entry of zip.eachEntry()) {
    // zlib lets go of an entry's memory only on a later turn.
    if (zip.entriesRead % 32 === 0 || entry.uncompressedSize > 2 ** 18) await setImmediate();
    const name = nameOf(entry);
    collector.admit(name, entry.uncompressedSize);
    packedBytes += entry.compressedSize;
    if (packedBytes > size) throw new Error('its entries overlap');

    const mode = SYSTEMS_WITH_MODES.has(entry.versionMadeBy >> 8) ? entry.externalFileAttributes >>> 16 : 0;
    const type = mode & constants.S_IFMT;
    if (type === constants.S_IFDIR || (entry.uncompressedSize === 0 && /[/\\]$/.test(name.toString()))) continue;
    if (entry.uncompressedSize > MAX_FILE_BYTES) {
      collector.addOversized(name, entry.uncompressedSize);
      continue;
    }
    const bytes = await bytesOf(zip, reader, entry, name);
    if (type === constants.S_IFLNK) collector.addLink(name, 'symlink', Buffer.from(bytes));
    else if (type === constants.S_IFCHR || type === constants.S_IFBLK) collector.addDevice(name);
    // Info-ZIP marks what it read from a pipe as a FIFO, bytes and all.
    else if (type === constants.S_IFIFO && bytes.length === 0) collector.addDevice(name);
    else collector.addFile(name, bytes, (mode & 0o100) !== 0);
  }
  // A count that was damaged, or wrapped at 65,536, would drop the last entries without a word.
  if (reader.bytesAt(Number(zip.readEntryCursor), 4).toString('latin1') === 'PK\x01\x02') {
    throw new Error('it holds more entries than it says');
  }
}

/** Some Windows archivers write the name in a local code page, and in UTF-8 beside it. */
function nameOf({ fileNameRaw, extraFields }: Entry): Buffer {
  const field = extraFields.find(({ id }) => id === UNICODE_PATH_FIELD)?.data;
  const current = field && field.length > 5 && field[0] === 1 && field.readUInt32LE(1) === crc32(fileNameRaw);
  return Buffer.from(current ? field.subarray(5) : fileNameRaw);
}

async function bytesOf(zip: ZipFile, reader: BlockingReader, entry: Entry, name: Buffer): Promise<Buffer> {
  const { compressionMethod, compressedSize, uncompressedSize } = entry;
  if (entry.isEncrypted()) {
    throw new Refusal('malformed', 'encrypted-archive', `${quoteName(name)} is encrypted. Zip it without a password.`);
  }
  if (compressionMethod !== STORED && compressionMethod !== DEFLATED) {
    const message = `${quoteName(name)} is packed by zip method ${compressionMethod}. Use Deflate, or send a tar.gz.`;
    throw new Refusal('malformed', 'unsupported-archive', message);
  }
  const damaged = (cause?: unknown) => new Error(`${quoteName(name)} does not match its checksum or size`, { cause });
  if (compressedSize > 2 * MAX_FILE_BYTES) throw damaged();
  const header = await zip.readLocalFileHeaderPromise(entry);
  // No checksum covers a name, but the archive holds it twice.
  if (!sameName(header.fileName, entry.fileNameRaw)) throw new Error(`${quoteName(name)} goes by two names`);
  let bytes = reader.bytesAt(header.fileDataStart, compressedSize);
  try {
    if (compressionMethod === DEFLATED && compressedSize > 0) {
      const room = uncompressedSize + 64;
      bytes = inflateRawSync(bytes, { chunkSize: room, maxOutputLength: room });
    }
  } catch (error) {
    throw damaged(error);
  }
  if (bytes.length !== uncompressedSize || crc32(bytes) !== entry.crc32) throw damaged();
  return bytes;
}

function sameName(a: Buffer, b: Buffer): boolean {
  return a.equals(b) || a.toString('latin1').replaceAll('\\', '/') === b.toString('latin1').replaceAll('\\', '/');
}
