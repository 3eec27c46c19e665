import { Hono } from 'hono';
import { describe, expect, test } from 'vitest';
import { mountSignIn } from '../../src/signin/mount.js';
import { answerOf, bearer, OPERATOR_TOKEN, useServer } from '../harness.js';
import { startProvider } from '../providers.js';
import { hostOf, register, statusAt, visitor } from './hosts.js';

const PUBLIC_URL = 'https://skills.example/depot';

const provider = await startProvider();
const on = { SKILLDEPOT_OAUTH: 'true', ...provider.env };
const server = useServer({ ...on, SKILLDEPOT_PUBLIC_URL: PUBLIC_URL, SKILLDEPOT_TRUST_PROXY: '1' });
const plain = useServer();

/** What each route answers a stranger. Written out by hand: it must not follow the code that it checks. */
const ROUTES = {
  'GET /.well-known/oauth-protected-resource/*': 200,
  'GET /.well-known/oauth-authorization-server': 200,
  'GET /.well-known/openid-configuration': 200,
  'GET /oauth/jwks': 200,
  'POST /oauth/register': 400,
  'POST /oauth/token': 400,
  'POST /oauth/revoke': 400,
  'GET /oauth/authorize': 400,
  'GET /oauth/authorize/:uid': 400,
  'GET /oauth/consent/:uid': 400,
  'POST /oauth/consent/:uid': 400,
  'GET /oauth/consent/:uid/company': 400,
  'GET /signin/callback': 400,
};

test('the table has every route', () => {
  const app = new Hono();
  mountSignIn(app, server.running.services);
  expect(app.routes.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(Object.keys(ROUTES).sort());
});

describe.each(Object.entries(ROUTES).map((row, index) => [...row, `192.0.2.${index}`]))(
  '%s',
  (route, status, address) => {
    const [method, path] = route.replace('*', 't/acme/mcp').replace(':uid', 'none').split(' ');
    const ask = async ({ url }, headers = {}) =>
      answerOf(await fetch(url + path, { method, headers, redirect: 'manual' }));

    test("gives a stranger no secret, and the operator's token no more", async () => {
      for (const answer of [await ask(server), await ask(server, bearer(OPERATOR_TOKEN))]) {
        expect(answer.status, answer.text).toBe(status);
        expect(answer.text).not.toMatch(/skd_|"d":|"client_secret"|localhost/);
      }
    });

    test("refuses another site's page", async () => {
      expect((await ask(server, { origin: 'https://other.example' })).body.code).toBe('origin-not-allowed');
    });

    test('is rate-limited by address', async () => {
      server.running.services.limits.countRequest(address, 1e9);
      const answer = await ask(server, { 'x-forwarded-for': address });
      expect([answer.status, answer.headers.has('retry-after')]).toEqual([429, true]);
    });

    test('is not there unless the operator turns it on', async () => {
      expect((await ask(plain)).status).toBe(404);
    });
  },
);

test('without OAuth, a 401 starts no sign-in', async () => {
  const { headers } = await plain.tenant('acme').mcp('skills/list', {}, { token: null });
  expect(headers.get('www-authenticate')).toBe('Bearer');
});

test('behind a proxy that strips a path, every URL and cookie is of the public URL', async () => {
  const reach = (url) => url.replace(PUBLIC_URL, server.url);
  const headers = { 'x-forwarded-host': 'other.example', 'x-forwarded-proto': 'http' };
  expect(await (await fetch(`${server.url}/.well-known/openid-configuration`, { headers })).json()).toMatchObject({
    issuer: PUBLIC_URL,
    authorization_endpoint: `${PUBLIC_URL}/oauth/authorize`,
    token_endpoint: `${PUBLIC_URL}/oauth/token`,
    code_challenge_methods_supported: ['S256'],
    client_id_metadata_document_supported: true,
    token_endpoint_auth_methods_supported: expect.arrayContaining(['none']),
  });
  const tenant = await server.createTenant();
  await tenant.api('POST', '/role-mappings', { body: { domain: 'example.com', role: 'read' } });
  const host = hostOf(PUBLIC_URL, (await register(server.url)).body.client_id, { reach });
  const resource = `${PUBLIC_URL}/t/${tenant.slug}/mcp`;
  const cookies = (await visitor(reach).step(host.authorizeUrl(resource))).headers.getSetCookie();
  expect(cookies).not.toEqual([]);
  for (const cookie of cookies) expect(cookie).toMatch(/path=\/depot\/oauth\/.*samesite=lax; secure; httponly/);
  expect(await statusAt(tenant.mcpUrl(), await host.connect(resource))).toBe(200);
});
