import { and, eq, gt, isNull, lte, or } from 'drizzle-orm';
import type { Db } from '../db.js';

export interface StoredRecord {
  kind: string;
  id: string;
  /** Where given, the record is deleted with its tenant. */
  tenantId?: string | null;
  value: Record<string, unknown>;
  expiresAt?: number | null;
}

export const reads = {
  async readRecord(db: Db, kind: string, id: string): Promise<StoredRecord | undefined> {
    const { records } = db.tables;
    const alive = or(isNull(records.expiresAt), gt(records.expiresAt, Date.now()));
    const [record] = await db.orm
      .select()
      .from(records)
      .where(and(eq(records.kind, kind), eq(records.id, id), alive));
    return record;
  },
};

export const writes = {
  async putRecord(db: Db, record: StoredRecord): Promise<void> {
    const { records } = db.tables;
    const set = { tenantId: null, expiresAt: null, ...record };
    await db.orm
      .insert(records)
      .values(set)
      .onConflictDoUpdate({ target: [records.kind, records.id], set });
  },

  /** False where the key is taken: of several processes that try at once, one wins. */
  async addRecord(db: Db, record: StoredRecord): Promise<boolean> {
    const { records } = db.tables;
    const added = await db.orm.insert(records).values(record).onConflictDoNothing().returning({ id: records.id });
    return added.length > 0;
  },

  async deleteRecord(db: Db, kind: string, id: string): Promise<void> {
    const { records } = db.tables;
    await db.orm.delete(records).where(and(eq(records.kind, kind), eq(records.id, id)));
  },

  async deleteExpiredRecords(db: Db): Promise<void> {
    const { records } = db.tables;
    await db.orm.delete(records).where(lte(records.expiresAt, Date.now()));
  },
};
