import { and, desc, eq, lt } from 'drizzle-orm';
import type { Db } from '../db.js';
import type { AuditEntry } from '../model.js';
import { appendAudit, lockTenant } from './change.js';

export const reads = {
  /** Newest first. */
  async listAudit(
    db: Db,
    tenantId: string,
    before: number | undefined,
    limit: number,
  ): Promise<(AuditEntry & { number: number })[]> {
    const { audit } = db.tables;
    const rows = await db.orm
      .select()
      .from(audit)
      .where(and(eq(audit.tenantId, tenantId), before === undefined ? undefined : lt(audit.number, before)))
      .orderBy(desc(audit.number))
      .limit(limit);
    return rows.map(({ tenantId: _, ...entry }) => entry);
  },
};

export const writes = {
  /** For refusals: a change writes its own entry. */
  async addAudit(db: Db, tenantId: string, entry: AuditEntry): Promise<void> {
    await lockTenant(db, tenantId);
    await appendAudit(db, tenantId, entry);
  },
};
