import type { Logger } from 'pino';
import type { Access } from '../access/access.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Differ } from '../catalog/diff.js';
import type { Usage } from '../catalog/usage.js';
import type { Intake, UploadLimits } from '../intake/upload.js';

/** What routes are given to work with. */
export interface Services {
  /** Every URL that we hand out starts with it. No trailing slash. */
  publicUrl: string;
  catalog: Catalog;
  access: Access;
  intake: Intake;
  differ: Differ;
  usage: Usage;
  log: Logger;
  /** For the length of a request's own temporary files; emptied at start. */
  tempDir: string;
  uploadLimits: UploadLimits;
  /** The limit for an MCP or JSON request's body. */
  maxRequestBytes: number;
}
