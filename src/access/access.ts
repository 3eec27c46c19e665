import { LRUCache } from 'lru-cache';
import type { Catalog } from '../catalog/catalog.js';
import type { Tenant } from '../catalog/tenant.js';
import { decide, type Need, unauthenticated } from './decide.js';
import type { Limits } from './limits.js';
import { findMember, type KnownMember } from './members.js';
import type { OperatorToken } from './operator.js';
import { ANONYMOUS, type Member, OPERATOR, type Principal } from './principal.js';
import { hashSecret } from './secret.js';

const isLive = (member: Member): boolean => (member.expiresAt ?? Infinity) > Date.now();

export class Access {
  readonly #known = new LRUCache<string, KnownMember>({ max: 50_000 });
  /** Secrets are random, so one that has failed won't start to work, unless the clock was wrong. */
  readonly #failed = new LRUCache<string, true>({ max: 5_000, ttl: 60_000 });

  constructor(
    private readonly catalog: Catalog,
    private readonly operator: OperatorToken,
    private readonly limits: Limits,
  ) {}

  /** Who holds a secret. A bad one is refused even where none is needed, so that its holder finds out. */
  async identify(secret: string | undefined): Promise<Principal> {
    return secret === undefined ? ANONYMOUS : this.identifyHash(hashSecret(secret));
  }

  /** For a secret that was let in before, and so is no guess. */
  async identifyHash(hash: string): Promise<Principal> {
    const principal = (await this.#remembered(hash)) ?? (await this.#lookUp(hash));
    if (!principal) throw unauthenticated();
    return principal;
  }

  /** For a secret that has just come in. Failures count against the sender, whose address only they need. */
  async identifyAttempt(secret: string, senderAddress: () => string): Promise<Principal> {
    const hash = hashSecret(secret);
    const member = await this.#remembered(hash);
    if (member) return member;

    const address = senderAddress();
    // A host that keeps sending one dead token is not guessing.
    const isGuess = !this.#failed.has(hash);
    if (isGuess) await this.limits.paceAttempt(address);
    const principal = isGuess && (await this.#lookUp(hash));
    if (principal) return principal;
    this.#failed.set(hash, true);
    if (isGuess) this.limits.countFailure(address);
    this.limits.countRequest(address);
    throw unauthenticated();
  }

  /** Gives the tenant that `need` names, if it names one. */
  async authorize(principal: Principal, need: Need): Promise<Tenant | undefined> {
    const tenant = need.slug === undefined ? undefined : await this.catalog.tenant(need.slug);
    decide(principal, tenant, need);
    return tenant;
  }

  async #remembered(hash: string): Promise<Member | undefined> {
    const known = this.#known.get(hash);
    if (!known) return undefined;
    const tenant = await this.catalog.tenant(known.member.slug);
    const stands = tenant?.id === known.member.tenantId && tenant.record.accessRevision <= known.accessRevision;
    if (stands && isLive(known.member)) return known.member;
    this.#known.delete(hash);
    return undefined;
  }

  async #lookUp(hash: string): Promise<Principal | undefined> {
    if (this.operator.isSurely(hash)) return OPERATOR;
    const known = await findMember(this.catalog.store, hash);
    if (!known) return (await this.operator.matches(hash)) ? OPERATOR : undefined;
    if (!isLive(known.member)) return undefined;
    this.#known.set(hash, known);
    return known.member;
  }
}
