import type { Need } from '../access/decide.js';
import type { Principal } from '../access/principal.js';
import type { Tenant } from '../catalog/tenant.js';
import type { View } from '../catalog/view.js';
import type { RequestContext } from './env.js';
import type { Services } from './services.js';

export interface Admission<Reached extends Tenant | undefined = Tenant> {
  principal: Principal;
  tenant: Reached;
}

export interface ViewAdmission extends Admission {
  view: View;
  /** For a long-lived answer: rejects once the same request would no longer be let in. */
  recheck(): Promise<unknown>;
}

/** A header of any other form counts as a bad token, not as none. */
function bearerOf(c: RequestContext): string | undefined {
  return c.env.incoming.headers.authorization?.replace(/^bearer +/i, '');
}

/** Every route with a bearer token, or open to anyone, comes through here. */
export function admit(services: Services, c: RequestContext, need: Need & { slug: string }): Promise<Admission>;
export function admit(services: Services, c: RequestContext, need: Need): Promise<Admission<Tenant | undefined>>;
export async function admit(
  { access }: Services,
  c: RequestContext,
  need: Need,
): Promise<Admission<Tenant | undefined>> {
  const principal = await access.identify(bearerOf(c));
  c.env.incoming.principal = principal;
  return { principal, tenant: await access.authorize(principal, need) };
}

/** Admits to the view that the route's `tenant` and `channel` name. */
export async function admitToView(
  services: Services,
  c: RequestContext,
  channel: string | undefined = c.req.param('channel'),
): Promise<ViewAdmission> {
  const need = { level: 'read', slug: c.req.param('tenant') ?? '', channel } as const;
  const { principal, tenant } = await admit(services, c, need);
  const { access } = services;
  const secret = bearerOf(c);
  const recheck = async () => access.authorize(await access.identify(secret), need);
  return { principal, tenant, view: await tenant.view(channel), recheck };
}
