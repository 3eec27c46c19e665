import type { Database } from 'better-sqlite3';
import { SKILL_FILE } from '../../skill/uri.js';
import type { Version } from '../../skill/version.js';
import { INDEXED_BODY_BYTES, indexedText, queryWords } from '../search-text.js';

// The tables are in migrations/sqlite/0001_search.sql: drizzle has no words for FTS5.

export function indexVersions(sqlite: Database, tenantId: string, versions: Version[]): void {
  const readBody = sqlite
    .prepare<[string, string | undefined], Buffer>('select bytes from blobs where tenant_id = ? and digest = ?')
    .pluck();
  const addRow = sqlite.prepare('insert into search_rows (tenant_id, digest, path) values (?, ?, ?)');
  const addText = sqlite.prepare('insert into search (rowid, tenant, name, description, body) values (?, ?, ?, ?, ?)');
  const rowIds = versions.map(({ digest, path }) => addRow.run(tenantId, digest, path).lastInsertRowid);
  versions.forEach(({ name, description, files }, index) => {
    const bytes = readBody.get(tenantId, files.find((file) => file.path === SKILL_FILE)?.digest);
    const body = bytes?.toString('utf8', 0, INDEXED_BODY_BYTES) ?? '';
    addText.run(rowIds[index], tenantId, name, indexedText(description), indexedText(body));
  });
}

export function search(sqlite: Database, tenantId: string, release: number, query: string): string[] {
  const words = queryWords(query);
  if (words.length === 0) return [];
  const match = `tenant: "${tenantId}" AND {name description body}: (${words.map((word) => `"${word}"`).join(' OR ')})`;
  return sqlite
    .prepare<object, string>(
      `select p.path from search
       cross join search_rows r on r.id = search.rowid
       cross join placements p on p.tenant_id = r.tenant_id and p.path = r.path and p.digest = r.digest
       where search match :match and r.tenant_id = :tenantId
         and p.from_release <= :release and (p.until_release is null or p.until_release > :release)
       order by bm25(search, 0, 10, 4, 1), p.path`,
    )
    .pluck()
    .all({ match, tenantId, release });
}
