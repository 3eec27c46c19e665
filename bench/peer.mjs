// The official SDK's server on a folder of skills. Usage: peer.mjs FOLDER
import { serve } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { loadSkills } from '@modelcontextprotocol/server/ext/skills/node';

const began = performance.now();
const skills = await loadSkills(process.argv[2]);
const loadMs = performance.now() - began;

const handler = createMcpHandler(() => new McpServer({ name: 'peer', version: '1' }, { extensions: [skills] }));
serve({ fetch: (request) => handler.fetch(request), hostname: '127.0.0.1', port: 0 }, ({ port }) =>
  process.send({ port, loadMs }),
);
