import { openSqlite } from './sqlite/open.js';
import type { Store } from './store.js';

export interface StoreLocation {
  dataDir: string;
  databaseUrl?: string;
}

/** `exclusive` is for a server; a command that works beside one leaves it off. */
export async function openStore({ dataDir }: StoreLocation, options: { exclusive: boolean }): Promise<Store> {
  return openSqlite(dataDir, options);
}
