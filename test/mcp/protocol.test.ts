import { beforeAll, describe, expect, test } from 'vitest';
import { answerOf, skills, useServer } from '../harness.js';

const server = useServer();

let tenant;
beforeAll(async () => {
  tenant = await server.createTenant({ visibility: 'public', files: { ...skills('a'), 'a/é 100%.md': 'Text' } });
});

async function post(message, version = undefined) {
  const headers = { 'content-type': 'application/json', ...(version && { 'mcp-protocol-version': version }) };
  const body = typeof message === 'string' ? message : JSON.stringify(message);
  return answerOf(await fetch(tenant.mcpUrl(), { method: 'POST', headers, body }));
}

const rpc = (method, params = undefined, id = 1) => ({ jsonrpc: '2.0', id, method, params });
const uri = 'skill://a/SKILL.md';

describe('2026-07-28', () => {
  const meta = (version) => ({
    _meta: { 'io.modelcontextprotocol/protocolVersion': version, 'io.modelcontextprotocol/clientCapabilities': {} },
  });

  test.each([
    ['another Mcp-Method', 'skills/list', {}, { 'mcp-method': 'resources/list' }, 400, -32020],
    ['another Mcp-Name', 'resources/read', { uri }, { 'mcp-name': 'skill://b/SKILL.md' }, 400, -32020],
    [
      'an Mcp-Name that is not base64',
      'resources/read',
      { uri },
      { 'mcp-name': `=?base64?${btoa(uri)}!?=` },
      400,
      -32020,
    ],
    ['another version in the header', 'skills/list', {}, { 'mcp-protocol-version': '2025-11-25' }, 400, -32020],
    ['an unknown version', 'skills/list', meta('2099-01-01'), { 'mcp-protocol-version': '2099-01-01' }, 400, -32022],
    ['no _meta', 'skills/list', { _meta: undefined }, {}, 400, -32602],
    ['an unknown method', 'constructor', {}, {}, 404, -32601],
    ['a method of the earlier era', 'ping', {}, {}, 404, -32601],
    ['an unknown skill', 'skills/get', { uri: 'skill://b/SKILL.md' }, {}, 200, -32602],
    ['a directory as a skill', 'skills/get', { uri: 'skill://a' }, {}, 200, -32602],
    ['an unknown file', 'resources/read', { uri: 'skill://a/../a/SKILL.md' }, {}, 200, -32602],
    ['a URI that is not UTF-8', 'resources/read', { uri: 'skill://a/%FF' }, {}, 200, -32602],
    ['a URI that is no string', 'resources/read', { uri: 7 }, {}, 200, -32602],
    ['an unknown directory', 'resources/directory/read', { uri: 'skill://a/b' }, {}, 200, -32602],
    ['a malformed cursor', 'skills/list', { cursor: 'not a cursor' }, {}, 200, -32602],
  ])('%s', async (_, method, params, headers, status, code) => {
    const answer = await tenant.mcp(method, params, { headers });
    expect([answer.status, answer.body.id, answer.body.error?.code]).toEqual([status, 1, code]);
  });

  test.each(['%C3%A9%20100%25.md', '%c3%a9 100%.md', 'é 100%25%2Emd', 'e\u0301 100%.md'])(
    'finds a file spelt %s',
    async (name) => {
      const { result } = (await tenant.mcp('resources/read', { uri: `skill://a/${name}` })).body;
      expect(result.contents).toEqual([{ uri: `skill://a/${name}`, mimeType: 'text/markdown', text: 'Text' }]);
    },
  );
});

describe('the 2025 revisions', () => {
  test.each([
    ['2025-03-26', '2025-03-26'],
    ['2025-06-18', '2025-06-18'],
    ['2024-11-05', '2025-11-25'],
  ])('initialize with %s agrees on %s, with no session', async (protocolVersion, agreed) => {
    const answer = await post(
      rpc('initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'c', version: '1' } }),
    );
    expect(answer.body.result).toMatchObject({
      protocolVersion: agreed,
      capabilities: { extensions: { 'io.modelcontextprotocol/skills': { directoryRead: true } } },
    });
    expect(answer.headers.has('mcp-session-id')).toBe(false);
  });

  test.each([
    ['a notification', { jsonrpc: '2.0', method: 'notifications/initialized' }, '2025-11-25', 202, undefined],
    ['an unknown method', rpc('nothing'), '2025-11-25', 200, -32601],
    ['an unknown file', rpc('resources/read', { uri: 'skill://a/b' }), '2025-11-25', 200, -32602],
    ['an unknown version', rpc('ping'), '1999-01-01', 400, -32022],
    ['broken JSON', '{', '2025-11-25', 400, -32700],
    ['a null id', rpc('ping', {}, null), '2025-11-25', 400, -32600],
    ['a batch after 2025-03-26', [rpc('ping')], '2025-06-18', 400, -32600],
    ['a batch past its bound', Array(51).fill(rpc('ping')), undefined, 400, -32600],
  ])('%s', async (_, message, version, status, code) => {
    const answer = await post(message, version);
    expect([answer.status, answer.body?.error.code]).toEqual([status, code]);
  });

  test('2025-03-26 has batches', async () => {
    const { body } = await post([
      rpc('ping', {}, 'é"'),
      { jsonrpc: '2.0', method: 'notifications/initialized' },
      rpc('skills/get', { uri }, 2),
      rpc('nothing', {}, 3),
    ]);
    expect(body).toMatchObject([
      { id: 'é"', result: {} },
      { id: 2, result: { skill: { uri } } },
      { id: 3, error: { code: -32601 } },
    ]);
  });

  test.each(['GET', 'DELETE'])('%s is 405', async (method) => {
    const response = await fetch(tenant.mcpUrl(), { method });
    expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST']);
  });
});

test('a request past 1 MiB is refused, also when it states no length', async () => {
  const body = new Blob([' '.repeat(2 ** 20 + 1)]).stream();
  expect((await fetch(tenant.mcpUrl(), { method: 'POST', body, duplex: 'half' })).status).toBe(413);
});

test('a cursor goes on from its place in the view as it is now', async () => {
  const names = Array.from({ length: 102 }, (_, index) => `s${String(index).padStart(3, '0')}`);
  const large = await server.createTenant();
  await large.upload(skills(...names), { prefix: 'all' });
  const { nextCursor: cursor } = (await large.mcp('skills/list')).body.result;
  for (const name of ['s099', 's100']) await large.api('DELETE', `/skills/all/${name}`);
  expect(
    (await large.mcp('skills/list', { cursor })).body.result.skills.map(({ frontmatter }) => frontmatter.name),
  ).toEqual(['s101']);

  await large.upload(skills(...names), { prefix: 'all' });
  const folder = (params) => large.mcp('resources/directory/read', { uri: 'skill://all', ...params });
  const { nextCursor } = (await folder()).body.result;
  expect((await folder({ cursor: nextCursor })).body.result.resources.map(({ name }) => name)).toEqual([
    's100',
    's101',
  ]);
});
