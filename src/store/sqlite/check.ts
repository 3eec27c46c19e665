import Database from 'better-sqlite3';
import { digestOf } from '../../skill/version.js';
import { requireKnownSchema, schemaDateOf } from './migrate.js';

export interface StoreSummary {
  tenants: number;
  releases: number;
  files: number;
}

/** Reads a database whole, and throws unless it is a sound store that this release can open. */
export function checkStore(sqlite: Database.Database, label: string): StoreSummary {
  const damaged = (cause: string) => new Error(`${label} is damaged: ${cause}`);
  const answerTo = (query: string) => sqlite.prepare(query).pluck().get();
  try {
    if (schemaDateOf(sqlite) === 0 || !answerTo("select 1 from sqlite_master where name = 'placements'")) {
      throw notAStore(label);
    }
    requireKnownSchema(sqlite, label);
    const verdict = sqlite.pragma('integrity_check(1)', { simple: true });
    if (verdict !== 'ok') throw damaged(String(verdict));
    if (answerTo('select 1 from pragma_foreign_key_check')) throw damaged('a row refers to one that is missing');
    // SQLite keeps no checksums, so a changed byte in a file passes its own check.
    for (const { digest, bytes } of sqlite
      .prepare<[], { digest: string; bytes: Buffer }>('select digest, bytes from blobs')
      .iterate()) {
      if (digestOf(bytes) !== digest) throw damaged(`the bytes of ${digest} have changed`);
    }
    const incomplete = answerTo(
      `select v.path from versions v, json_each(v.files) f
       where not exists (select 1 from blobs b where b.tenant_id = v.tenant_id and b.digest = f.value ->> 'digest')`,
    );
    if (incomplete) throw damaged(`a file of "${incomplete}" is missing`);
    const count = (table: string) => Number(answerTo(`select count(*) from ${table}`));
    return { tenants: count('tenants'), releases: count('releases'), files: count('blobs') };
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
    throw error.code === 'SQLITE_NOTADB' ? notAStore(label) : damaged(error.message);
  }
}

const notAStore = (label: string): Error =>
  new Error(`${label} is not a skilldepot database. An export of one tenant goes in with \`skilldepot import\`.`);
