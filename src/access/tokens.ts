import type { Actor, Tenant } from '../catalog/tenant.js';
import { newId } from '../catalog/tenants.js';
import { Refusal } from '../skill/refusal.js';
import type { Role, TokenRecord } from '../store/model.js';
import { hashSecret, newSecret } from './secret.js';

export interface TokenRequest {
  name: string;
  role: Role;
  channels?: string[];
  source?: string;
  prefix?: string;
  expiresAt?: number;
}

/** A bound that would not bind is refused, not ignored. */
function checkBounds({ role, channels, source, prefix, expiresAt }: TokenRequest): void {
  const refuse = (message: string) => new Refusal('malformed', 'invalid-request', message);
  if (channels && role !== 'read')
    throw refuse('Only a read token takes channels: the other roles read every channel.');
  if ((source ?? prefix) !== undefined && role !== 'publish')
    throw refuse('Only a publish token takes a source or a prefix.');
  if (expiresAt !== undefined && expiresAt <= Date.now()) throw refuse('expiresAt is in the past.');
}

export async function createToken(
  tenant: Tenant,
  actor: Actor,
  request: TokenRequest,
): Promise<{ token: TokenRecord; secret: string }> {
  checkBounds(request);
  const { name, role, channels = null, source = null, prefix = null, expiresAt = null } = request;
  const secret = newSecret();
  const described = { id: newId(), name, role, channels, source, prefix, expiresAt };
  const token = {
    ...described,
    tenantId: tenant.id,
    hash: hashSecret(secret),
    createdAt: Date.now(),
    parentId: null,
    provenance: null,
  };
  await tenant.change('settings', actor, (stamp) => {
    for (const channel of channels ?? []) tenant.channel(channel);
    return tenant.store.createToken(stamp('token.create', described), token);
  });
  return { token, secret };
}

/** A short-lived token that a sign-in makes, and that ends with `parent`. The caller stores it. */
export function newChildToken(
  parent: { id: string; tenantId: string },
  fields: Pick<TokenRecord, 'name' | 'role' | 'expiresAt'> & Partial<TokenRecord>,
): { token: TokenRecord; secret: string } {
  const secret = newSecret();
  const unbound = { channels: null, source: null, prefix: null, provenance: null };
  const own = { id: newId(), tenantId: parent.tenantId, parentId: parent.id, hash: hashSecret(secret) };
  return { token: { ...unbound, ...fields, ...own, createdAt: Date.now() }, secret };
}

export function revokeToken(tenant: Tenant, actor: Actor, id: string): Promise<void> {
  return tenant.change('settings', actor, async (stamp) => {
    const token = (await tenant.store.listTokens(tenant.id)).find((candidate) => candidate.id === id);
    if (!token) throw new Refusal('not-found', 'token-not-found', 'There is no token with that id.');
    await tenant.store.deleteToken(stamp('token.revoke', { id, name: token.name }), id);
  });
}
