import yauzl from 'yauzl';
import { readAt } from '../scratch.js';

const WINDOW_BYTES = 32 * 1024;

/** Reads on this thread, and ahead: a trip to the thread pool for each header costs more than the rest of unpacking. */
export class BlockingReader extends yauzl.RandomAccessReader {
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
