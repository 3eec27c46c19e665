import type { AuditEntry } from '../../store/model.js';
import { get, type Route } from '../route.js';
import { Card, Heading, Pager, Status, Time } from '../ui/blocks.js';
import { formatDate } from '../ui/format.js';
import { newestFirst } from '../ui/paging.js';

const MAX_DETAIL_LENGTH = 600;

function textOf(name: string, value: unknown): string {
  if (name.endsWith('At') && typeof value === 'number') return formatDate(value);
  if (Array.isArray(value)) return value.map((item) => textOf(name, item)).join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function detailOf({ detail }: AuditEntry): string {
  const text = Object.entries(detail)
    .filter(([, value]) => value !== null && value !== '')
    .map(([name, value]) => `${name}: ${textOf(name, value)}`)
    .join(' · ');
  return text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}…` : text;
}

export const auditRoute: Route = get('/t/:tenant/audit', 'admin', async (visit) => {
  const { tenant } = visit;
  const read = (before: number, limit: number) => tenant.store.listAudit(tenant.id, before, limit);
  const { items, pager } = await newestFirst(visit, read, ({ number }) => number);
  const rows = items.map((entry) => (
    <li>
      <div class="grow">
        <p class="title">
          <strong>{entry.action}</strong>
          {entry.outcome === 'refused' && <Status is="refused" />}
          <span class="meta">by {entry.actor}</span>
        </p>
        <p class="meta">{detailOf(entry)}</p>
      </div>
      <span class="meta">
        <Time at={entry.at} />
      </span>
    </li>
  ));
  const body = (
    <>
      <Heading title="Audit log" lead="Every change, and every write that was refused, newest first." />
      <Card>
        <ul class="rows">{rows}</ul>
      </Card>
      <Pager {...pager} />
    </>
  );
  return { title: 'Audit log', section: 'audit', body };
});
