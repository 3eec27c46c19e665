import { expect } from 'vitest';
import { answerOf } from '../harness.js';

const SESSION = 'skilldepot_session';

/** As much of a browser as the console needs: cookies and forms. It follows no redirect. */
export function visitorOf(server) {
  const cookies = new Map();

  async function send(url, init = {}) {
    const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, { ...init, redirect: 'manual', headers: { cookie, ...init.headers } });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    return { ...(await answerOf(response)), location: response.headers.get('location') };
  }

  const get = (path) => send(`${server.url}/console${path}`);
  const csrfTokens = new Map();

  /** Read from a page, once for each session. */
  async function csrfToken() {
    const token =
      csrfTokens.get(cookies.get(SESSION)) ?? /name="csrf" value="(\w+)"/.exec((await get('/sign-in')).text)[1];
    csrfTokens.set(cookies.get(SESSION), token);
    return token;
  }

  /** `fields` is a form's, or else an upload's FormData. A `csrf` of null sends no token. */
  async function post(path, fields = {}, { csrf = undefined, headers = {} } = {}) {
    const token = csrf === undefined ? await csrfToken() : csrf;
    const init =
      fields instanceof FormData
        ? { body: fields, headers: { ...headers, ...(token && { 'x-csrf-token': token }) } }
        : { body: new URLSearchParams({ ...fields, ...(token && { csrf: token }) }), headers };
    return send(`${server.url}/console${path}`, { method: 'POST', ...init });
  }

  return { cookies, send, get, post, csrfToken };
}

export async function signedIn(server, token) {
  const visitor = visitorOf(server);
  const answer = await visitor.post('/sign-in', { token });
  expect(answer.status, answer.text).toBe(303);
  return visitor;
}

export const signedInAs = async (server, tenant, role, bounds = {}) =>
  signedIn(server, (await tenant.token(role, bounds)).token);
