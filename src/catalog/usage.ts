import type { Store } from '../store/store.js';

/** A load is a read of SKILL.md; a read is of any other file; a download is of a skill's archive. */
export type UsageKind = 'loads' | 'reads' | 'downloads';

export class Usage {
  constructor(
    readonly store: Store,
    readonly onError: (error: unknown) => void,
  ) {}

  count(_tenantId: string, _skill: string, _kind: UsageKind, _client: string | undefined): void {}

  async close(): Promise<void> {}
}
