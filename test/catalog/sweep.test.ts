import { describe, expect, it } from 'vitest';
import { digestOf, makeVersion } from '../../src/skill/version.js';
import { skillMd, skills, useServer } from '../harness.js';

const server = useServer();

const post = (tenant, path, body) => tenant.api('POST', path, { body });
const pin = (tenant, name, release, fields = {}) =>
  tenant.api('PUT', `/channels/${name}`, { body: { release, ...fields } });
const numbersOf = async (tenant) => (await tenant.api('GET', '/releases')).body.items.map(({ release }) => release);
const storedBytesOf = async (tenant) => (await tenant.api('GET')).body.storedBytes;
const edition = (number) => skillMd('notes', `Edition ${number}.`);

async function tenantWithEditions(count) {
  const tenant = await server.createTenant();
  for (let number = 1; number <= count; number++) {
    await tenant.upload({ 'notes/SKILL.md': edition(number), 'notes/shared.txt': 'shared' });
  }
  return tenant;
}

describe('gc', () => {
  it('keeps the newest releases and the pinned ones, and frees exactly the rest', async () => {
    const tenant = await tenantWithEditions(6);
    await pin(tenant, 'stable', 2);
    const { body } = await post(tenant, '/gc', { keep: 2 });
    expect(body).toEqual({ releases: 3, versions: 3, files: 3, bytes: 3 * edition(1).length });
    expect(await numbersOf(tenant)).toEqual([6, 5, 2]);
    expect(await storedBytesOf(tenant)).toBe(3 * edition(1).length + 'shared'.length);
    await server.restart();
    const read = await tenant.mcp('resources/read', { uri: 'skill://notes/SKILL.md' }, { channel: 'stable' });
    expect(read.body.result.contents[0].text).toBe(edition(2));
    expect((await post(tenant, '/rollback', { to: 3 })).body.detail).toContain('gc dropped it');
    expect((await pin(tenant, 'old', 1)).status).toBe(404);
    expect((await post(tenant, '/gc', { keep: 2 })).body).toEqual({ releases: 0, versions: 0, files: 0, bytes: 0 });
  });

  it('leaves alone another tenant with the same files', async () => {
    const [swept, other] = [await tenantWithEditions(3), await tenantWithEditions(3)];
    await post(swept, '/gc', { keep: 1 });
    expect(await numbersOf(other)).toEqual([3, 2, 1]);
    expect((await other.api('GET', '/diff?from=1&to=2')).text).toContain('-Edition 1.');
  });

  it.each([{ keep: 0 }, { keep: -1 }, { keep: 1.5 }, { keep: '1' }, {}])('refuses %j', async (body) => {
    const tenant = await tenantWithEditions(2);
    expect((await post(tenant, '/gc', body)).status).toBe(400);
    expect(await numbersOf(tenant)).toEqual([2, 1]);
  });

  it('leaves out the changed skills of a release once they are unknowable', async () => {
    const tenant = await tenantWithEditions(3);
    await post(tenant, '/gc', { keep: 2 });
    const [second, third] = [await tenant.api('GET', '/releases/2'), await tenant.api('GET', '/releases/3')];
    expect(second.body).toMatchObject({ release: 2, added: 0, updated: 1 });
    expect(second.body).not.toHaveProperty('skills');
    expect(third.body.skills).toMatchObject([{ path: 'notes', status: 'updated' }]);
  });

  it('never takes what a publish in progress needs', async () => {
    const tenant = await tenantWithEditions(2);
    for (let round = 0; round < 10; round++) {
      // The file that comes back is the very one that this gc would drop.
      const text = edition(1 + (round % 2));
      await Promise.all([tenant.upload({ 'notes/SKILL.md': text }), post(tenant, '/gc', { keep: 1 })]);
      const stored = await server.running.services.catalog.tenant(tenant.slug);
      expect(String(await stored.blob(digestOf(text)))).toBe(text);
    }
  });

  it("leaves no unsearchable version where it takes the files of another process's publish", async () => {
    const tenant = await server.createTenant();
    const { store, id } = await server.running.services.catalog.tenant(tenant.slug);
    const text = skillMd('late', 'A marmot.');
    const file = { path: 'SKILL.md', digest: digestOf(text), size: text.length, executable: false };
    const frontmatter = { name: 'late', description: 'Use when you need late.' };
    const version = makeVersion('late', frontmatter, [{ ...file, mimeType: 'text/markdown', text: true }], []);
    await store.stageBlobs(id, [{ digest: file.digest, bytes: new TextEncoder().encode(text) }]);
    await post(tenant, '/gc', { keep: 1 });
    await store.stageVersions(id, [version]);
    expect((await tenant.upload({ 'late/SKILL.md': text })).body.skills[0].digest).toBe(version.digest);
    expect((await tenant.api('GET', '/skills?q=marmot')).body.items).toHaveLength(1);
  });

  it('drops what a failed publish had staged', async () => {
    const tenant = await server.createTenant({ files: skills('kept') });
    const { store, id } = await server.running.services.catalog.tenant(tenant.slug);
    await store.stageBlobs(id, [{ digest: digestOf('stray'), bytes: new TextEncoder().encode('stray') }]);
    expect((await post(tenant, '/gc', { keep: 5 })).body).toEqual({ releases: 0, versions: 0, files: 1, bytes: 5 });
    expect(await storedBytesOf(tenant)).toBe(skillMd('kept').length);
  });
});

describe('purge', () => {
  const SECRET = 'password=hunter2';
  const digest = digestOf(SECRET);

  /** Releases 2 and 3 hold the secret. */
  async function leakyTenant() {
    const tenant = await server.createTenant({ files: skills('deploy', 'other') });
    await tenant.upload({ ...skills('deploy'), 'deploy/login.txt': SECRET });
    await tenant.upload(skills('third'));
    await tenant.upload(skills('deploy'));
    return tenant;
  }

  it('erases the file and its versions, and marks the releases that it maimed', async () => {
    const tenant = await leakyTenant();
    const before = await storedBytesOf(tenant);
    const { body } = await post(tenant, '/purge', { digest });
    expect(body).toEqual({ skills: ['deploy'], releases: [2, 3], versions: 1, bytes: SECRET.length });
    expect(await storedBytesOf(tenant)).toBe(before - SECRET.length);
    const { items } = (await tenant.api('GET', '/releases')).body;
    expect(items.map(({ purged }) => purged)).toEqual([false, true, true, false]);
    expect((await tenant.api('GET', '/versions/deploy')).body.items.map(({ release }) => release)).toEqual([4, 1]);
    const diff = await tenant.api('GET', '/diff?from=1&to=2');
    expect(diff.body.purged).toBe(true);
    expect(diff.text).not.toContain('hunter2');
    expect((await tenant.api('GET', '/releases/4')).body).not.toHaveProperty('skills');
    for (const refused of [await pin(tenant, 'old', 2), await post(tenant, '/rollback', { to: 3 })]) {
      expect([refused.status, refused.body.code]).toEqual([409, 'release-purged']);
    }
    expect((await pin(tenant, 'old', 1)).status).toBe(201);
    expect((await post(tenant, '/purge', { digest })).body.code).toBe('file-not-found');
    expect((await tenant.api('GET', '/audit')).body.items).toContainEqual(
      expect.objectContaining({ action: 'history.purge', outcome: 'done' }),
    );
  });

  it('refuses while channels show the file, and names them', async () => {
    const tenant = await leakyTenant();
    await pin(tenant, 'stable', 2);
    await pin(tenant, 'beta', 3);
    await pin(tenant, 'clean', 1);
    const { status, body } = await post(tenant, '/purge', { digest });
    expect([status, body.code]).toEqual([409, 'file-in-use']);
    expect(body.detail.match(/"\w+" has it in deploy/g).sort()).toEqual([
      '"beta" has it in deploy',
      '"stable" has it in deploy',
    ]);
    const read = await tenant.mcp('resources/read', { uri: 'skill://deploy/login.txt' }, { channel: 'stable' });
    expect(read.body.result.contents[0].text).toBe(SECRET);
  });

  it('refuses while the newest release holds the file, though no channel shows it', async () => {
    const tenant = await server.createTenant({ files: { ...skills('deploy'), 'deploy/login.txt': SECRET } });
    await pin(tenant, 'latest', 'latest', { include: ['!deploy'] });
    expect((await post(tenant, '/purge', { digest })).body.detail).toContain('the newest release (1) has it in deploy');
  });

  it('lets a channel that hides the file stay, but not widen', async () => {
    const tenant = await leakyTenant();
    await pin(tenant, 'narrow', 3, { include: ['other'] });
    expect((await post(tenant, '/purge', { digest })).status).toBe(200);
    expect(await tenant.paths('narrow')).toEqual(['other']);
    expect((await tenant.api('PATCH', '/channels/narrow', { body: { include: null } })).status).toBe(409);
    expect((await tenant.api('PATCH', '/channels/narrow', { body: { tools: false } })).status).toBe(200);
  });

  it("takes a nested skill's parent with it, and nothing of another tenant", async () => {
    const files = { ...skills('kit'), 'kit/tool/SKILL.md': skillMd('tool'), 'kit/tool/login.txt': SECRET };
    const [tenant, other] = [await server.createTenant({ files }), await server.createTenant({ files })];
    await tenant.upload(skills('kit'));
    expect((await post(tenant, '/purge', { digest })).body.skills).toEqual(['kit', 'kit/tool']);
    const read = await other.mcp('resources/read', { uri: 'skill://kit/tool/login.txt' });
    expect(read.body.result.contents[0].text).toBe(SECRET);
  });

  it("takes a skill's digest for no file", async () => {
    const tenant = await leakyTenant();
    const [, leaked] = (await tenant.api('GET', '/versions/deploy')).body.items;
    expect((await post(tenant, '/purge', { digest: leaked.digest })).status).toBe(404);
  });
});
