import { crc32, gunzipSync } from 'node:zlib';
import { quoteName } from './collector.js';

/** A zip entry's bytes as they lie in the archive, and what they should come to. */
export interface Packed {
  name: Buffer;
  bytes: Buffer;
  deflated: boolean;
  size: number;
  crc: number;
}

/** RFC 1952: Deflate, with no flags and no time. */
const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);

/**
 * Inflates entries in one call, as the members of one gzip stream. A call for each small file costs more than its
 * inflating, and leaves kilobytes that only a full garbage collection frees.
 */
export function inflateAll(batch: Packed[]): Buffer[] {
  const deflated = batch.filter((packed) => packed.deflated);
  const inflated = gunzip(deflated);
  if (!inflated) throw damaged(deflated.find((packed) => !gunzip([packed])) ?? (deflated[0] as Packed));
  let end = 0;
  return batch.map((packed) => {
    if (packed.deflated) end += packed.size;
    const bytes = packed.deflated ? inflated.subarray(end - packed.size, end) : packed.bytes;
    if (bytes.length !== packed.size || crc32(bytes) !== packed.crc) throw damaged(packed);
    return bytes;
  });
}

export function damaged({ name }: { name: Buffer }): Error {
  return new Error(`${quoteName(name)} does not match its checksum or size`);
}

function gunzip(members: Packed[]): Buffer | undefined {
  if (members.length === 0) return Buffer.alloc(0);
  const pieces = members.flatMap(({ bytes, crc, size }) => {
    const trailer = Buffer.allocUnsafe(8);
    trailer.writeUInt32LE(crc, 0);
    trailer.writeUInt32LE(size, 4);
    return [GZIP_HEADER, bytes, trailer];
  });
  // zlib wants at least 64 bytes, and stops a bomb at the most that the entries claim.
  const room = members.reduce((sum, { size }) => sum + size, 64);
  try {
    return gunzipSync(Buffer.concat(pieces), { chunkSize: room, maxOutputLength: room });
  } catch {
    return undefined;
  }
}
