import { InMemoryResponseCacheStore } from '@modelcontextprotocol/client';
import { describe, expect, test } from 'vitest';
import { answerOf, bearer, connectHost, skillMd, skills, useServer } from '../harness.js';
import { listen } from '../listening.js';

const server = useServer();

test.each(['modern', 'legacy'])(
  "two tenants with one URI never mix, even in one client's shared cache (%s)",
  async (era) => {
    const responseCacheStore = new InMemoryResponseCacheStore();
    for (const body of ['Ours', 'Theirs']) {
      const tenant = await server.createTenant({ visibility: 'public', files: { 'a/SKILL.md': skillMd('a', body) } });
      const { client } = await connectHost(tenant.mcpUrl(), undefined, { era, responseCacheStore });
      expect((await client.readResource({ uri: 'skill://a/SKILL.md' })).contents[0].text).toBe(skillMd('a', body));
      await client.close();
    }
  },
);

describe.each(['anyone', 'a read token for stable'])('%s', (who) => {
  /** Every way to ask, with the answers stripped of what differs for any two requests. */
  async function observe(tenant, token, digest) {
    const seen = {};
    const note = (label, { status, text, headers }) => {
      seen[label] = [status, headers.get('etag'), text.replace(/"(requestId|ttlMs)":[^,}]*/g, '')];
    };
    const uris = [
      'skill://unpromoted/SKILL.md',
      'skill://hr/filtered/SKILL.md',
      'skill://hr',
      'skill://',
      'skill://index.json',
      'skill://shown/SKILL.md',
    ];
    const calls = [
      ...['server/discover', 'skills/list', 'resources/list', 'tools/list', 'prompts/list'].map((method) => [
        method,
        {},
      ]),
      ...['a', 'hr/a', '2', '+0'].map((place) => ['skills/list', { cursor: Buffer.from(place).toString('base64url') }]),
      ...uris.flatMap((uri) =>
        ['skills/get', 'resources/read', 'resources/directory/read'].map((method) => [method, { uri }]),
      ),
      ...['unpromoted', 'filtered', 'hr/filtered'].flatMap((name) => [
        ['tools/call', { name: 'read_skill', arguments: { name } }],
        ['tools/call', { name: 'list_skills', arguments: { query: name } }],
        ['prompts/get', { name }],
      ]),
    ];
    const viewPaths = [
      '/.well-known/agent-skills/index.json',
      '/marketplace.json',
      '/files/unpromoted/SKILL.md',
      '/files/hr/filtered/SKILL.md',
      `/archives/${digest}.zip`,
    ];
    for (const channel of [undefined, 'stable', 'latest', 'secret']) {
      for (const [method, params] of calls)
        note(`${channel} ${method} ${JSON.stringify(params)}`, await tenant.mcp(method, params, { token, channel }));
      for (const path of viewPaths)
        note(
          `${channel} ${path}`,
          await answerOf(await fetch(tenant.viewUrl(channel) + path, { headers: bearer(token) })),
        );
      for (const path of [
        '/skills?',
        '/skills?q=unpromoted+filtered+thing&',
        '/skills/unpromoted?',
        '/skills/hr/filtered?',
      ]) {
        note(`${channel} ${path}`, await tenant.api('GET', path + (channel ? `channel=${channel}` : ''), { token }));
      }
    }
    for (const path of [
      '',
      '/releases',
      '/releases/2',
      '/diff',
      '/versions/unpromoted',
      '/channels',
      '/usage',
      '/audit',
      '/export',
    ]) {
      note(path, await tenant.api('GET', path, { token }));
    }
    return seen;
  }

  test('sees no difference when unpromoted and filtered-out skills arrive', async () => {
    const tenant = await server.createTenant({
      visibility: who === 'anyone' ? 'public' : 'private',
      files: skills('shown'),
    });
    await tenant.api('PUT', '/channels/stable', { body: { release: 1, include: ['*'], prompts: true } });
    await tenant.api('PATCH', '', { body: { defaultChannel: 'stable' } });
    const token = who === 'anyone' ? null : (await tenant.token('read', { channels: ['stable'] })).token;
    // The same skill elsewhere tells the digest that its archive would have here.
    const twin = await server.createTenant({ visibility: 'public', files: skills('unpromoted') });
    const index = await (await fetch(`${twin.viewUrl()}/.well-known/agent-skills/index.json`)).json();
    const digest = /([^/]*)\.zip$/.exec(index.skills[0].url)[1];
    const before = await observe(tenant, token, digest);
    expect(before['stable skills/list {}'][2]).toContain('skill://shown/SKILL.md');
    const resourceSubscriptions = ['skill://unpromoted/SKILL.md', 'skill://hr', 'skill://index.json'];
    const stream = await listen(tenant.mcpUrl(), token, {
      resourcesListChanged: true,
      promptsListChanged: true,
      resourceSubscriptions,
    });

    await tenant.upload(skills('filtered'), { prefix: 'hr' });
    await tenant.api('PATCH', '/channels/stable', { body: { release: 2 } });
    await tenant.upload({ ...skills('unpromoted'), 'shown/SKILL.md': skillMd('shown', 'Unpromoted too') });
    await tenant.api('PUT', '/channels/secret', { body: { release: 'latest' } });
    await fetch(`${tenant.viewUrl('latest')}/.well-known/agent-skills/index.json`, {
      headers: bearer((await tenant.token('admin')).token),
    });

    expect(await observe(tenant, token, digest)).toEqual(before);
    await tenant.api('DELETE');
    expect(await stream.untilEnd()).toEqual([]);
  });
});
