import { skillNotFound } from '../../catalog/history.js';
import { skillZip } from '../../install/archives.js';
import { downloadHeaders, zipHeaders } from '../../install/download.js';
import { get, type Route } from '../route.js';
import { fileNotFound } from './skill-file.js';

const bytesAs = (bytes: Buffer, headers: Record<string, string>): Response =>
  new Response(bytes as Uint8Array<ArrayBuffer>, { headers });

export const downloadRoutes: Route[] = [
  get('/t/:tenant/raw/:path{.+}', 'read', async ({ c, tenant, view }) => {
    const path = c.req.param('path') ?? '';
    const found = await view.findFile(path);
    if (!found) throw fileNotFound(path);
    return bytesAs(await tenant.blob(found.file.digest), downloadHeaders(found.file));
  }),
  get('/t/:tenant/zip/:path{.+}', 'read', async ({ services, c, tenant, view }) => {
    const path = c.req.param('path') ?? '';
    const skill = view.skills.get(path);
    if (!skill) throw skillNotFound(path);
    const zip = await skillZip(tenant, skill);
    if (c.env.incoming.method === 'GET') services.usage.count(tenant.id, path, 'downloads', 'console');
    return bytesAs(zip, zipHeaders(path));
  }),
];
