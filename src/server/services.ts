import { join } from 'node:path';
import type { Logger } from 'pino';
import { Access } from '../access/access.js';
import type { OperatorToken } from '../access/operator.js';
import { Catalog } from '../catalog/catalog.js';
import { Differ } from '../catalog/diff.js';
import { Usage } from '../catalog/usage.js';
import type { Services } from '../http/services.js';
import { createIntake } from '../intake/intake.js';
import type { Store } from '../store/store.js';
import type { Settings } from './settings.js';

interface Foundations {
  settings: Settings;
  publicUrl: string;
  store: Store;
  operator: OperatorToken;
  log: Logger;
}

export function createServices({ settings, publicUrl, store, operator, log }: Foundations): Services {
  const catalog = new Catalog({
    store,
    cacheBytes: settings.cacheBytes,
    defaultQuota: {
      skills: settings.maxTenantSkills,
      bytes: settings.maxTenantBytes,
      streams: settings.maxTenantStreams,
    },
  });
  const tempDir = join(settings.dataDir, 'tmp');
  const uploadLimits = {
    sentBytes: settings.maxUploadBytes,
    unpackedBytes: settings.maxUnpackedBytes,
    entries: settings.maxUploadEntries,
    concurrent: settings.maxConcurrentUploads,
  };
  return {
    publicUrl,
    catalog,
    access: new Access(catalog, operator),
    intake: createIntake({ limits: uploadLimits, tempDir }),
    differ: new Differ(),
    usage: new Usage(store, (error) => log.error({ err: error }, 'could not store usage counts')),
    log,
    tempDir,
    uploadLimits,
    maxRequestBytes: settings.maxRequestBytes,
  };
}

export async function closeServices({ catalog, intake, differ, usage }: Services): Promise<void> {
  await Promise.all([intake.close(), differ.close(), usage.close()]);
  catalog.close();
}
