import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';

/** The official SDK's own server with these extensions, on a free port. `tokens` are the ones that it was sent. */
export async function startSdkServer(extensions, rewrite = undefined) {
  const handler = createMcpHandler(() => new McpServer({ name: 'sdk', version: '1' }, { extensions }));
  const tokens = new Set();
  const fetch = async (request) => {
    tokens.add(request.headers.get('authorization'));
    const response = await handler.fetch(request);
    return rewrite ? new Response(rewrite(await response.text()), response) : response;
  };
  const server = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
  await once(server, 'listening');
  const stop = async () => {
    await handler.close();
    server.close().closeAllConnections();
  };
  return { mcpUrl: `http://127.0.0.1:${server.address().port}/mcp`, tokens, stop };
}
