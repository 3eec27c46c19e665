import { isName } from '../skill/name.js';
import type { Quota } from '../store/model.js';
import type { Store } from '../store/store.js';
import { Content } from './content.js';
import { Tenant, type TenantContext } from './tenant.js';

export interface CatalogOptions {
  store: Store;
  cacheBytes: number;
  defaultQuota: Quota;
}

/** The tenants that this process has in memory. Each is loaded on first use, so start-up does not grow with data. */
export class Catalog {
  readonly store: Store;
  readonly content: Content;
  readonly defaultQuota: Quota;
  readonly #loaded = new Map<string, Tenant>();
  readonly #context: TenantContext;

  constructor({ store, cacheBytes, defaultQuota }: CatalogOptions) {
    this.store = store;
    this.content = new Content(store, cacheBytes);
    this.defaultQuota = defaultQuota;
    const forget = (tenant: Tenant) => {
      if (this.#loaded.get(tenant.slug) === tenant) this.#loaded.delete(tenant.slug);
    };
    this.#context = { store, content: this.content, defaultQuota, forget };
  }

  /** No access check happens here: requests get their tenant from access/. */
  tenant(slug: string): Tenant | Promise<Tenant | undefined> {
    return this.#loaded.get(slug) ?? this.#load(slug);
  }

  close(): void {}

  async #load(slug: string): Promise<Tenant | undefined> {
    const stored = isName(slug) ? await this.store.readTenant(slug) : undefined;
    if (!stored) return undefined;
    const tenant = this.#loaded.get(slug) ?? new Tenant(this.#context, stored);
    this.#loaded.set(slug, tenant);
    return tenant;
  }
}
