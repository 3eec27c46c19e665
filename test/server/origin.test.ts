import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { useServer } from '../harness.js';

const local = useServer();
const hosted = useServer({
  SKILLDEPOT_PUBLIC_URL: 'https://skills.example.com/',
  SKILLDEPOT_ALLOWED_ORIGINS: 'https://app.example.com/, https://b.example.com',
});

/** `fetch` would not send our Host. */
async function send(server, headers, method = 'GET') {
  const [response] = await once(request(`${server.url}/healthz`, { method, headers }).end(), 'response');
  return response.resume();
}

test.each([
  [local, { origin: 'http://localhost:6274' }, 200],
  [local, { origin: 'http://[::1]:3000' }, 200],
  [local, { origin: 'http://localhost.example.com' }, 403],
  [local, { origin: 'null' }, 403],
  [local, { host: 'rebound.example.com' }, 403],
  [local, { host: '127.0.0.1.example.com' }, 403],
  [hosted, { host: 'skills.example.com', origin: 'https://skills.example.com' }, 200],
  [hosted, { origin: 'https://app.example.com' }, 200],
  [hosted, { origin: 'http://localhost:6274' }, 403],
])('Origin and Host (%#)', async (server, headers, status) => {
  const response = await send(server, headers);
  expect(response.statusCode).toBe(status);
  expect(response.headers['access-control-allow-origin']).toBe(status === 200 ? headers.origin : undefined);
});

test('a preflight from an allowed origin needs no token', async () => {
  const headers = {
    origin: 'https://app.example.com',
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'authorization, mcp-method',
  };
  const response = await send(hosted, headers, 'OPTIONS');
  expect([response.statusCode, response.headers['access-control-allow-headers']]).toEqual([
    204,
    'authorization, mcp-method',
  ]);
});

test('URLs come from the setting, never from the request', async () => {
  const { body } = await hosted.api('POST', '/tenants', {
    body: { slug: 'acme' },
    headers: { 'x-forwarded-host': 'other.example.com' },
  });
  expect(body.mcpUrl).toBe('https://skills.example.com/t/acme/mcp');
});
