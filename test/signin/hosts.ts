import { hash, randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { answerOf, modernRequest } from '../harness.js';

/** Never requested: a visitor stops at the redirect to it. */
export const REDIRECT_URI = 'http://127.0.0.1:1/done';

/** A browser with no pages: it keeps cookies, and follows redirects among loopback servers until one goes to a host. */
export function visitor(reach = (url) => url) {
  const cookies = new Map();
  async function step(url, form = undefined) {
    const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
    const post = form && { method: 'POST', body: new URLSearchParams(form) };
    const headers = { cookie, accept: 'text/html', ...(form && { origin: new URL(url).origin }) };
    const target = reach(url);
    expect(new URL(target).hostname).toMatch(/^(localhost|127\.0\.0\.1)$/);
    const answer = await answerOf(await fetch(target, { redirect: 'manual', headers, ...post }));
    for (const line of answer.headers.getSetCookie()) cookies.set(...line.split(';')[0].split('='));
    return { ...answer, url, location: answer.headers.get('location') };
  }
  async function go(url, form = undefined) {
    const answer = await step(url, form);
    if (!answer.location) return answer;
    const next = new URL(answer.location);
    const isHost = next.pathname.endsWith('/done');
    return isHost ? { ...answer, result: Object.fromEntries(next.searchParams) } : go(answer.location);
  }
  return { go, step, cookies };
}

/** An OAuth client of the server at `url`, driven by hand. */
export function hostOf(url, clientId, { redirectUri = REDIRECT_URI, reach = (to) => to } = {}) {
  const verifier = randomBytes(32).toString('base64url');
  const given = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
  const post = async (path, form) =>
    answerOf(await fetch(reach(url + path), { method: 'POST', body: given({ client_id: clientId, ...form }) }));
  const host = {
    clientId,
    post,
    authorizeUrl: (resource, query = {}) =>
      `${url}/oauth/authorize?${given({
        response_type: 'code',
        client_id: clientId,
        redirect_uri: redirectUri,
        code_challenge: hash('sha256', verifier, 'base64url'),
        code_challenge_method: 'S256',
        resource,
        ...query,
      })}`,
    /** Opens the consent page, and answers it with `form`. */
    async consent(resource, form, query = {}) {
      const browser = visitor(reach);
      const page = await browser.go(host.authorizeUrl(resource, query));
      expect(page.status, page.location ?? page.text).toBe(200);
      return browser.go(page.url, form);
    },
    exchange: (code, form = {}) =>
      post('/oauth/token', {
        grant_type: 'authorization_code',
        code,
        redirect_uri: redirectUri,
        code_verifier: verifier,
        ...form,
      }),
    refresh: ({ refresh_token }, form = {}) =>
      post('/oauth/token', { grant_type: 'refresh_token', refresh_token, ...form }),
    /** Signs in with a token or, with none, through the company. Gives the token response. */
    async connect(resource, token = undefined, query = {}) {
      const answer = await host.consent(resource, token ? { choice: 'token', token } : { choice: 'company' }, query);
      expect(answer.result?.code, answer.location ?? answer.text).toBeTruthy();
      const tokens = await host.exchange(answer.result.code);
      expect(tokens.status, tokens.text).toBe(200);
      return tokens.body;
    },
  };
  return host;
}

export async function register(url, metadata = {}) {
  const usual = { client_name: 'Test host', redirect_uris: [REDIRECT_URI], token_endpoint_auth_method: 'none' };
  const init = { headers: { 'content-type': 'application/json' }, body: JSON.stringify({ ...usual, ...metadata }) };
  return answerOf(await fetch(`${url}/oauth/register`, { method: 'POST', ...init }));
}

export async function registeredHost(url, metadata = {}, options = {}) {
  const registered = await register(url, metadata);
  expect(registered.status, registered.text).toBe(201);
  return hostOf(url, registered.body.client_id, options);
}

export const statusAt = async (mcpUrl, { access_token }) =>
  (await answerOf(await fetch(mcpUrl, modernRequest('skills/list', {}, access_token)))).status;
