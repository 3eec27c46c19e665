import { getTableColumns, sql } from 'drizzle-orm';
import * as pg from 'drizzle-orm/pg-core';
import * as sqlite from 'drizzle-orm/sqlite-core';

/** Byte order, as in SQLite, whatever the database's locale: cursors and ranges of paths rely on it. */
const text = pg.customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' });

/** Not jsonb, which reorders keys and refuses \u0000. */
const json = pg.customType<{ data: unknown; driverData: string }>({
  dataType: () => 'text',
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (stored) => JSON.parse(stored),
});

const bytes = pg.customType<{ data: Buffer }>({ dataType: () => 'bytea' });

function builderFor({ columnType, name }: sqlite.SQLiteColumn) {
  if (columnType === 'SQLiteText') return text(name);
  if (columnType === 'SQLiteTextJson') return json(name);
  if (columnType === 'SQLiteInteger') return pg.bigint(name, { mode: 'number' });
  if (columnType === 'SQLiteBoolean') return pg.boolean(name);
  if (columnType === 'SQLiteBlobBuffer') return bytes(name);
  throw new Error(`The column ${name} is a ${columnType}, which has no PostgreSQL type yet.`);
}

function mirrorColumn(column: sqlite.SQLiteColumn): pg.PgColumnBuilderBase {
  const builder = builderFor(column);
  if (column.notNull) builder.notNull();
  if (column.primary) builder.primaryKey();
  if (column.isUnique) builder.unique();
  if (column.hasDefault) builder.default(sql`${column.default}`.inlineParams());
  return builder;
}

/** The columns among `mirrors` that have these columns' names. */
function named<Column extends { name: string }>(mirrors: Column[], originals: object[]): [Column, ...Column[]] {
  const found = originals.map((original) => {
    const mirror = mirrors.find(({ name }) => 'name' in original && name === original.name);
    if (!mirror) throw new Error('A key or an index on an expression has no PostgreSQL form yet.');
    return mirror;
  });
  return found as [Column, ...Column[]];
}

/** The same tables, columns, keys and indexes in PostgreSQL's terms, so that the schema is written once. */
export function mirror<Name extends string>(originals: Record<Name, sqlite.SQLiteTable>): Record<Name, pg.PgTable> {
  const mirrors = new Map<sqlite.SQLiteTable, pg.PgTable>();

  function mirrorTable(table: sqlite.SQLiteTable): pg.PgTable {
    const { name, primaryKeys, uniqueConstraints, indexes, foreignKeys } = sqlite.getTableConfig(table);
    const columns = Object.entries(getTableColumns(table)).map(([key, column]) => [key, mirrorColumn(column)]);
    return pg.pgTable(name, Object.fromEntries(columns) as Record<string, pg.PgColumnBuilderBase>, (self) => {
      const own = (wanted: object[]) => named(Object.values(self), wanted);
      return [
        ...primaryKeys.map((key) => pg.primaryKey({ name: `${name}_pkey`, columns: own(key.columns) })),
        ...uniqueConstraints.map((key) => pg.unique(key.getName()).on(...own(key.columns))),
        ...indexes.map(({ config }) => {
          const index = (config.unique ? pg.uniqueIndex : pg.index)(config.name).on(...own(config.columns));
          return config.where ? index.where(config.where) : index;
        }),
        ...foreignKeys.map((key) => {
          const { columns: from, foreignTable, foreignColumns } = key.reference();
          const target = Object.values(getTableColumns(mirrors.get(foreignTable) as pg.PgTable));
          return pg
            .foreignKey({ name: key.getName(), columns: own(from), foreignColumns: named(target, foreignColumns) })
            .onDelete(key.onDelete ?? 'no action');
        }),
      ];
    });
  }

  const entries = Object.entries<sqlite.SQLiteTable>(originals);
  for (const [, table] of entries) mirrors.set(table, mirrorTable(table));
  return Object.fromEntries(entries.map(([name, table]) => [name, mirrors.get(table)])) as Record<Name, pg.PgTable>;
}
