import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import { digestOf } from '../../../src/skill/version.js';
import { bearer, OPERATOR_TOKEN, skillMd, skills } from '../../harness.js';

/** Not by `fetch`, which answers a broken connection by opening a spare one that holds up the server's stop. */
export async function requestExport(tenant) {
  const url = `${tenant.viewUrl().replace('/t/', '/api/v1/tenants/')}/export`;
  const [response] = await once(request(url, { headers: bearer(OPERATOR_TOKEN), agent: false }).end(), 'response');
  expect(response.statusCode).toBe(200);
  return response;
}

export const exportOf = async (tenant) => buffer(await requestExport(tenant));

/** Gives a tenant one of everything that history can hold: releases 2 to 8, of which 4 is purged. */
export async function makeHistory(tenant) {
  const expectDone = ({ status, text }) => expect(status, text).toBeLessThan(300);
  const call = async (method, path, body = undefined) => expectDone(await tenant.api(method, path, { body }));
  const upload = async (files, query = {}) => expectDone(await tenant.upload(files, query));
  await upload(skills('refunds', 'dropped'));
  await upload(
    {
      'refunds/SKILL.md': `\uFEFF${skillMd('refunds', 'Pay it back within a fortnight.')}`,
      'refunds/run.sh': { content: '#!/bin/sh\r\n', executable: true },
      'refunds/資料/100% #1?.bin': Uint8Array.of(0, 255, 254),
      'refunds/empty': '',
      'refunds/partial/SKILL.md': skillMd('partial', '一部を返金します。'),
    },
    { source: 'default', prune: true, message: 'Two lines\nof message', commit: 'abc123' },
  );
  await upload(skills('deploy', 'hidden'), { prefix: 'ops', source: 'acme/ops' });
  await upload({ ...skills('deploy'), 'deploy/login.txt': 'leaked' }, { prefix: 'ops', source: 'acme/ops' });
  await call('POST', '/rollback', { to: 3 });
  await call('PATCH', '/skills/ops/hidden', { listed: false });
  await upload(skills('short-lived'));
  await call('DELETE', '/skills/short-lived');
  await call('PUT', '/channels/stable', { release: 3, public: true, prompts: true });
  await call('PUT', '/channels/ops', { release: 'latest', include: ['ops/*'], tools: false });
  await call('PATCH', '', { defaultChannel: 'stable', instructions: 'Ask first.', cache: { maxTtlMs: 60_000 } });
  await call('POST', '/purge', { digest: digestOf('leaked') });
  await call('POST', '/gc', { keep: 7 });
}

/** All that can be read of a tenant's settings, history and content, less what depends on its name or the time. */
export async function snapshotOf(tenant) {
  async function get(path) {
    const { status, text, body } = await tenant.api('GET', path);
    expect(status, `${path}: ${text}`).toBe(200);
    return body;
  }
  const { defaultChannel, instructions, cache, release, storedBytes } = await get('');
  const snapshot = {
    defaultChannel,
    instructions,
    cache,
    release,
    storedBytes,
    releases: [],
    versions: {},
    channels: [],
  };

  for (const { release } of (await get('/releases?limit=1000')).items) {
    const { skills } = await get(`/diff?from=0&to=${release}`);
    snapshot.releases.push({ ...(await get(`/releases/${release}`)), content: skills });
    for (const { path } of skills) snapshot.versions[path] ??= (await get(`/versions/${path}`)).items;
  }
  for (const { url: _url, mcpUrl: _mcpUrl, cache: _cache, ...channel } of (await get('/channels')).items) {
    const mcp = async (method, params) => (await tenant.mcp(method, params, { channel: channel.name })).body.result;
    const view = { ...channel, entries: (await mcp('skills/list')).skills, skills: [], files: [], found: [] };
    for (const { uri } of view.entries.flatMap(({ resources }) => resources)) {
      view.files.push(...(await mcp('resources/read', { uri })).contents);
    }
    for (const path of await tenant.paths(channel.name)) {
      view.skills.push(await get(`/skills/${path}?channel=${channel.name}`));
    }
    for (const query of ['fortnight', '返金']) {
      const { items } = await get(`/skills?channel=${channel.name}&q=${encodeURIComponent(query)}`);
      view.found.push(items.map(({ path }) => path));
    }
    snapshot.channels.push(view);
  }
  return snapshot;
}
