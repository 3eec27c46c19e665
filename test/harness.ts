import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { afterAll, beforeAll, expect } from 'vitest';
import { readSettings } from '../src/server/settings.js';
import { startServer } from '../src/server/start.js';
import { type Files, tarOf } from './archives.js';
import { freshDatabase } from './database.js';

export const OPERATOR_TOKEN = 'operator-token-for-the-tests';

export const BASE_ENV = {
  SKILLDEPOT_PORT: '0',
  SKILLDEPOT_ADMIN_TOKEN: OPERATOR_TOKEN,
  SKILLDEPOT_RATE_LIMIT: '100000',
};

export const skillMd = (name, body = 'Do the thing.', description = `Use when you need ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

/** `skills('a', 'b')`: the files of two plain skills. */
export const skills = (...names): Files => Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillMd(name)]));

export async function answerOf(response: Response) {
  const text = await response.text();
  const isJson = response.headers.get('content-type')?.includes('json');
  return {
    status: response.status,
    headers: response.headers,
    text,
    body: isJson && text ? JSON.parse(text) : undefined,
  };
}

export const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

/** A 2026-07-28 request, as `fetch` takes it. */
export function modernRequest(method, params = {}, token = undefined, headers = {}) {
  const name = { 'resources/read': params.uri, 'tools/call': params.name, 'prompts/get': params.name }[method];
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
  };
  return {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...(typeof name === 'string' && { 'mcp-name': `=?base64?${Buffer.from(name).toString('base64')}?=` }),
      ...bearer(token),
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { _meta, ...params } }),
  };
}

/** The official client, connected. `era` is 'modern' or 'legacy'. */
export async function connectHost(mcpUrl, token = undefined, { era = 'modern', ...options } = {}) {
  const versionNegotiation = era === 'modern' ? { mode: { pin: '2026-07-28' } } : undefined;
  const client = new Client({ name: 'test-host', version: '1' }, { versionNegotiation, ...options });
  await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit: { headers: bearer(token) } }));
  return { client, skills: new SkillsClient(client) };
}

let tenants = 0;

/** Drives the server at `url()` over HTTP. A `token` of null sends none; the default is the operator's. */
export function driverOf(url: () => string) {
  async function api(method, path, { token = OPERATOR_TOKEN, body = undefined, headers = {} } = {}) {
    const isRaw =
      body === undefined || typeof body === 'string' || body instanceof Uint8Array || body instanceof FormData;
    const init = { method, headers: { ...bearer(token), ...headers }, body: isRaw ? body : JSON.stringify(body) };
    return answerOf(await fetch(`${url()}/api/v1${path}`, init));
  }

  function tenant(slug) {
    const viewUrl = (channel = undefined) => `${url()}/t/${slug}${channel ? `/c/${channel}` : ''}`;
    const own = (method, path = '', options = {}) => api(method, `/tenants/${slug}${path}`, options);
    return {
      slug,
      viewUrl,
      mcpUrl: (channel = undefined) => `${viewUrl(channel)}/mcp`,
      api: own,
      /** `query` is the upload's options. */
      upload: async (files: Files, { token = OPERATOR_TOKEN, ...query } = {}) =>
        own('POST', `/releases?${new URLSearchParams(query)}`, { token, body: await tarOf(files) }),
      async token(role, bounds = {}) {
        const created = await own('POST', '/tokens', { body: { name: role, role, ...bounds } });
        expect(created.status, created.text).toBe(201);
        return created.body;
      },
      mcp: async (method, params = {}, { token = OPERATOR_TOKEN, channel = undefined, headers = {} } = {}) =>
        answerOf(await fetch(`${viewUrl(channel)}/mcp`, modernRequest(method, params, token, headers))),
      paths: async (channel = undefined) =>
        (await own('GET', `/skills?limit=1000${channel ? `&channel=${channel}` : ''}`)).body.items.map(
          ({ path }) => path,
        ),
    };
  }

  /** A new tenant, with `files` as its first release where given. */
  async function createTenant({ slug = `team-${++tenants}`, visibility = 'private', files = undefined } = {}) {
    const created = await api('POST', '/tenants', { body: { slug, visibility } });
    expect(created.status, created.text).toBe(201);
    const made = tenant(slug);
    const uploaded = files && (await made.upload(files));
    if (uploaded) expect(uploaded.status, uploaded.text).toBe(201);
    return made;
  }

  return { api, tenant, createTenant };
}

/** The real app in this process, on a real database of its own and a free port. */
export function testServer(env = {}) {
  const server = {
    url: '',
    env: {},
    running: undefined,
    database: undefined,
    async start() {
      server.database ??= await freshDatabase();
      const port = server.running && { SKILLDEPOT_PORT: String(server.running.port) };
      server.env = { ...BASE_ENV, SKILLDEPOT_LOG_LEVEL: 'error', ...server.database.env, ...env, ...port };
      server.running = await startServer(readSettings(server.env));
      server.url = `http://localhost:${server.running.port}`;
      return server;
    },
    /** On the same store and port. */
    async restart() {
      await server.running.stop();
      await server.start();
    },
    async stop() {
      await server.running.stop();
      await server.database.drop();
    },
    ...driverOf(() => server.url),
  };
  return server;
}

/** One server for a test file; tests keep apart by each making a tenant. */
export function useServer(env = {}) {
  const server = testServer(env);
  beforeAll(() => server.start());
  afterAll(() => server.stop());
  return server;
}
