import { type Logger, pino } from 'pino';
import type { Settings } from './settings.js';

const GATHER_MS = 10;

/** JSON lines on standard output. A request never waits for them; past 16 MiB that no one reads, they are dropped. */
export function createLog({ logLevel }: Settings): Logger {
  let gathered = '';
  const flush = () => {
    if (gathered) output.write(gathered);
    gathered = '';
  };
  // Before the destination's own listener, which writes out what it holds.
  process.prependOnceListener('exit', flush);
  const output = pino.destination({ sync: false, maxLength: 16 * 2 ** 20 });

  // Handed over one by one, lines cost a system call or a measuring of the whole backlog each.
  function write(line: string): void {
    if (!gathered) setTimeout(flush, GATHER_MS);
    gathered += line;
  }
  return pino({ level: logLevel, base: undefined }, { write });
}
