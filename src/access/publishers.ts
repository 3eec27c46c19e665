import type { Actor, Tenant } from '../catalog/tenant.js';
import { newId } from '../catalog/tenants.js';
import { Refusal } from '../skill/refusal.js';
import type { CiSystem, PublisherRecord } from '../store/model.js';
import type { CiIssuer } from './ci/issuers.js';

export interface PublisherRequest {
  name: string;
  system: CiSystem;
  /** May be left out where the operator trusts only one issuer of the system. */
  issuer?: string;
  repositoryId: string;
  ownerId: string;
  ref?: string;
  environment?: string;
  source: string;
  prefix?: string;
}

const MAX_PUBLISHERS = 1000;

function chooseIssuer(trusted: CiIssuer[], { system, issuer }: PublisherRequest): string {
  const urls = trusted.filter((candidate) => candidate.system === system).map(({ url }) => url);
  const [chosen, another] = urls.filter((url) => issuer === undefined || url === issuer.replace(/\/+$/, ''));
  if (chosen && !another) return chosen;
  if (another) throw new Refusal('malformed', 'invalid-request', `Give the issuer: one of ${urls.join(', ')}.`);
  const known = urls.length > 0 ? `only these ${system} issuers: ${urls.join(', ')}` : `no ${system} issuer`;
  const message = `This server trusts ${known}. The operator can add one to SKILLDEPOT_CI_ISSUERS.`;
  throw new Refusal('malformed', 'issuer-not-trusted', message);
}

export async function createPublisher(
  tenant: Tenant,
  actor: Actor,
  request: PublisherRequest,
  trusted: CiIssuer[],
): Promise<PublisherRecord> {
  const { name, system, repositoryId, ownerId, ref = null, environment = null, source, prefix = null } = request;
  if (ref === null && environment === null) {
    const message = 'Give a ref or an environment: without one, every branch could publish.';
    throw new Refusal('malformed', 'invalid-request', message);
  }
  const issuer = chooseIssuer(trusted, request);
  const described = { id: newId(), name, system, issuer, repositoryId, ownerId, ref, environment, source, prefix };
  const publisher = { ...described, tenantId: tenant.id, createdAt: Date.now() };
  await tenant.change('settings', actor, async (stamp) => {
    const others = await tenant.store.listPublishers(tenant.id);
    if (others.some((other) => other.name === name))
      throw new Refusal('conflict', 'publisher-exists', `The publisher "${name}" exists.`);
    if (others.length >= MAX_PUBLISHERS)
      throw new Refusal('too-large', 'too-many-publishers', `A tenant can have ${MAX_PUBLISHERS} publishers.`);
    await tenant.store.createPublisher(stamp('publisher.create', described), publisher);
  });
  return publisher;
}

/** Also ends the tokens that its jobs hold. */
export function deletePublisher(tenant: Tenant, actor: Actor, id: string): Promise<void> {
  return tenant.change('settings', actor, async (stamp) => {
    const publisher = (await tenant.store.listPublishers(tenant.id)).find((candidate) => candidate.id === id);
    if (!publisher) throw new Refusal('not-found', 'publisher-not-found', 'There is no publisher with that id.');
    await tenant.store.deletePublisher(stamp('publisher.delete', { id, name: publisher.name }), id);
  });
}
