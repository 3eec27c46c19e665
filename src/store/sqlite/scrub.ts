import type { Database } from 'better-sqlite3';

/** Deleted rows linger in index segments, free pages and the WAL: rewrite all three. */
export function scrub(sqlite: Database): void {
  sqlite.exec("insert into search (search) values ('optimize')");
  sqlite.exec('vacuum');
  sqlite.pragma('wal_checkpoint(TRUNCATE)');
}
