import { ReadableStream } from 'node:stream/web';
import { z } from 'zod';
import { type Endpoint, endpoint } from './endpoint.js';
import { uploadBodyOf } from './upload.js';

const importJson = z
  .object({
    release: z.int().describe("The newest release's number"),
    releases: z.int(),
    channels: z.int(),
    versions: z.int(),
    files: z.int(),
  })
  .meta({ id: 'Import' });

export type ImportJson = z.infer<typeof importJson>;

export const transferEndpoints: Endpoint[] = [
  endpoint(
    {
      method: 'GET',
      path: '/tenants/:tenant/export',
      action: 'tenant.export',
      summary: 'Download the tenant, with its history and channels, as a tar.gz',
      level: 'admin',
      result: 'application/gzip',
    },
    async ({ services, c, tenant }) => {
      const { exportTenant } = await import('../catalog/transfer/export.js');
      async function* chunks(): AsyncGenerator<Buffer> {
        try {
          yield* exportTenant(tenant);
        } catch (error) {
          // The status is sent: the caller learns of this only by a broken connection.
          services.log.error({ err: error, requestId: c.env.incoming.id }, 'export cut short');
          c.env.outgoing.destroy();
        }
      }
      return c.body(ReadableStream.from(chunks()) as globalThis.ReadableStream, 200, {
        'content-type': 'application/gzip',
        'content-disposition': `attachment; filename="${tenant.slug}.tar.gz"`,
        'transfer-encoding': 'chunked',
      });
    },
  ),
  endpoint(
    {
      method: 'POST',
      path: '/tenants/:tenant/import',
      action: 'tenant.import',
      summary: 'Fill a tenant that has no release from an export, all or nothing',
      level: 'admin',
      streams: ['application/gzip'],
      result: importJson,
      statuses: [201],
    },
    async ({ services, c, principal, tenant }) => {
      const { importTenant } = await import('../catalog/transfer/import.js');
      return importTenant(tenant, principal, uploadBodyOf(c.env.incoming), services.tempDir);
    },
  ),
];
