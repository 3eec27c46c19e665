import { join } from 'node:path';
import Database from 'better-sqlite3';

/** Claims the data folder for this process. It is the system's own file lock, so a killed process leaves none behind. */
export function lockDataDir(dataDir: string, advice: string): { release(): void } {
  const lock = new Database(join(dataDir, 'skilldepot.lock'), { timeout: 0 });
  try {
    lock.pragma('journal_mode = MEMORY');
    lock.exec('begin exclusive');
  } catch (error) {
    lock.close();
    if (!(error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY')) throw error;
    throw new Error(`A skilldepot server is running on ${dataDir}. ${advice}`);
  }
  return { release: () => lock.close() };
}
