import { join } from 'node:path';
import type { Logger } from 'pino';
import { Access } from '../access/access.js';
import { CiIssuers } from '../access/ci/issuers.js';
import { Company } from '../access/company.js';
import { Limits } from '../access/limits.js';
import type { OperatorToken } from '../access/operator.js';
import { Catalog } from '../catalog/catalog.js';
import { Differ } from '../catalog/diff.js';
import { Usage } from '../catalog/usage.js';
import type { Services } from '../http/services.js';
import { createIntake } from '../intake/intake.js';
import { CALLBACK_PATH } from '../signin/paths.js';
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
  const limits = new Limits(settings.rateLimit);
  return {
    publicUrl,
    catalog,
    access: new Access(catalog, operator, limits),
    limits,
    trustProxy: settings.trustProxy,
    oauth: settings.oauth,
    company: createCompany(settings, publicUrl),
    ciIssuers: new CiIssuers(settings.ciIssuers ?? []),
    intake: createIntake({ limits: uploadLimits, tempDir }),
    differ: new Differ(),
    usage: new Usage(store, (error) => log.error({ err: error }, 'could not store usage counts')),
    log,
    tempDir,
    uploadLimits,
    maxRequestBytes: settings.maxRequestBytes,
  };
}

function createCompany(settings: Settings, publicUrl: string): Company | undefined {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcClientSecret: clientSecret } = settings;
  const { oidcScopes: scopes, oidcGroupsClaim: groupsClaim, oidcGrantDays: grantDays } = settings;
  if (!issuer || !clientId) return undefined;
  return new Company({ issuer, clientId, clientSecret, scopes, groupsClaim, grantDays }, publicUrl + CALLBACK_PATH);
}

export async function closeServices({ catalog, intake, differ, usage }: Services): Promise<void> {
  await Promise.all([intake.close(), differ.close(), usage.close()]);
  catalog.close();
}
