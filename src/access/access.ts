import { LRUCache } from 'lru-cache';
import type { Catalog } from '../catalog/catalog.js';
import type { Tenant } from '../catalog/tenant.js';
import type { FoundToken } from '../store/queries/tokens.js';
import { decide, type Need, unauthenticated } from './decide.js';
import type { OperatorToken } from './operator.js';
import { ANONYMOUS, type Member, OPERATOR, type Principal } from './principal.js';
import { hashSecret } from './secret.js';

interface Known {
  member: Member;
  accessRevision: number;
}

export class Access {
  readonly #known = new LRUCache<string, Known>({ max: 50_000 });

  constructor(
    private readonly catalog: Catalog,
    private readonly operator: OperatorToken,
  ) {}

  /** Who holds a secret. A bad one is refused even where none is needed, so that its holder finds out. */
  async identify(secret: string | undefined): Promise<Principal> {
    return secret === undefined ? ANONYMOUS : this.identifyHash(hashSecret(secret));
  }

  async identifyHash(hash: string): Promise<Principal> {
    const member = await this.#member(hash);
    if (member && (member.expiresAt ?? Infinity) > Date.now()) return member;
    if (await this.operator.matches(hash)) return OPERATOR;
    throw unauthenticated();
  }

  /** Gives the tenant that `need` names, if it names one. */
  async authorize(principal: Principal, need: Need): Promise<Tenant | undefined> {
    const tenant = need.slug === undefined ? undefined : await this.catalog.tenant(need.slug);
    decide(principal, tenant, need);
    return tenant;
  }

  async #member(hash: string): Promise<Member | undefined> {
    const known = this.#known.get(hash);
    if (known) {
      const tenant = await this.catalog.tenant(known.member.slug);
      const stands = tenant?.id === known.member.tenantId && tenant.record.accessRevision <= known.accessRevision;
      if (stands) return known.member;
      this.#known.delete(hash);
    }
    const found = await this.catalog.store.findToken(hash);
    if (!found) return undefined;
    const member = memberOf(found);
    this.#known.set(hash, { member, accessRevision: found.accessRevision });
    return member;
  }
}

function memberOf({ token, slug }: FoundToken): Member {
  return {
    kind: 'member',
    id: token.id,
    // Prefixed, so that no token can pass for the operator in the audit log.
    name: `token:${token.name}`,
    tenantId: token.tenantId,
    slug,
    role: token.role,
    channels: token.channels ?? undefined,
    source: token.source ?? undefined,
    prefix: token.prefix ?? undefined,
    expiresAt: token.expiresAt ?? undefined,
  };
}
