import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { backUp, restore } from '../../src/store/sqlite/backup.js';
import { runCommand } from '../cli/in-process.js';
import { skills, testServer, useServer } from '../harness.js';
import { runCli } from '../processes.js';
import { expectVerified, expectWholeReleases, startPublishers } from './load.js';

const scratch = mkdtempSync(join(tmpdir(), 'skilldepot-test-'));
afterAll(() => rmSync(scratch, { recursive: true }));

async function serve(dataDir) {
  const server = await testServer({ SKILLDEPOT_DATA_DIR: dataDir }).start();
  onTestFinished(() => server.stop());
  return server;
}

describe.skipIf(process.env.SKILLDEPOT_TEST_POSTGRES_URL)('backup and restore', () => {
  const server = useServer();
  const liveDir = () => server.env.SKILLDEPOT_DATA_DIR;

  it('restores a backup taken under write load, with all that was acknowledged before it', async () => {
    const tenant = await server.createTenant();
    const publishers = startPublishers(tenant, 2);
    await publishers.waitFor(4);
    const before = new Map(publishers.acknowledged);
    const file = join(scratch, 'under load.db');
    const backup = await runCli(['backup', file, '--data-dir', liveDir(), '--json']);
    await publishers.stop();
    expect(backup.code, backup.stderr).toBe(0);
    expect(publishers.acknowledged.size).toBeGreaterThan(before.size);
    expect(statSync(file).mode & 0o077).toBe(0);

    const dataDir = join(scratch, 'new', 'data');
    const restored = await runCommand(['restore', file], { SKILLDEPOT_DATA_DIR: dataDir });
    expect(restored.stdout).toMatch(/^Restored 1 tenant, \d+ releases, \d+ files\.\n$/);
    const copy = (await serve(dataDir)).tenant(tenant.slug);
    expect(await expectWholeReleases(copy, before)).toBe(JSON.parse(backup.stdout).releases);
    await expectVerified(copy);
    expect((await copy.api('GET', '/skills?q=thing')).body.items).toEqual(
      (await copy.api('GET', '/skills')).body.items,
    );
    expect((await copy.upload(skills('more'))).status).toBe(201);
  });

  it('replaces no file unasked, and never the store', async () => {
    const file = join(scratch, 'taken.db');
    writeFileSync(file, 'precious');
    const backup = (...args) => runCommand(['backup', ...args, '--data-dir', liveDir()]);
    await expect(backup(file)).rejects.toThrow('--overwrite');
    expect(readFileSync(file, 'utf8')).toBe('precious');
    expect((await backup(file, '--overwrite')).code).toBe(0);
    expect(() => backUp(liveDir(), join(liveDir(), 'tmp', '..', 'skilldepot.db-wal'))).toThrow('the store itself');
    expect(() => backUp(join(scratch, 'nowhere'), file)).toThrow('There is no store');
  });

  it('refuses to restore under a running server', async () => {
    const file = join(scratch, 'good.db');
    await backUp(liveDir(), file);
    await expect(restore(liveDir(), file)).rejects.toThrow('server is running');
  });

  it('leaves the store as it was where the file is bad', async () => {
    await server.createTenant({ files: { ...skills('marked'), 'marked/note.txt': 'these very bytes' } });
    const [good, bad, dataDir] = ['whole.db', 'bad.db', 'target'].map((name) => join(scratch, name));
    await backUp(liveDir(), good);
    await restore(dataDir, good);
    const bytes = readFileSync(good);
    const edited = (statement) => {
      const sqlite = new Database(bytes);
      sqlite.pragma('foreign_keys = OFF');
      return sqlite.exec(statement).serialize();
    };
    const cases = [
      ['', 'not a skilldepot database'],
      ['some text that is no database at all', 'not a skilldepot database'],
      [new Database().exec('create table other (a)').serialize(), 'not a skilldepot database'],
      [bytes.subarray(0, bytes.length / 2), 'is damaged'],
      [Buffer.from(bytes.toString('latin1').replace('these very', 'those very'), 'latin1'), 'have changed'],
      [edited("delete from blobs where bytes = cast('these very bytes' as blob)"), 'a file of "marked" is missing'],
      [edited("delete from versions where path = 'marked'"), 'refers to one that is missing'],
      [edited('update __drizzle_migrations set created_at = 9e15'), 'newer skilldepot'],
    ];
    const snapshot = () => readdirSync(dataDir).map((name) => [name, readFileSync(join(dataDir, name), 'base64')]);
    const before = snapshot();
    for (const [content, cause] of cases) {
      writeFileSync(bad, content);
      await expect(restore(dataDir, bad)).rejects.toThrow(cause);
      expect(snapshot()).toEqual(before);
    }
  });

  it("sets a killed server's store aside with its WAL, and can bring that back too", async () => {
    const [file, dataDir] = [join(scratch, 'earlier.db'), join(scratch, 'killed')];
    const tenant = await server.createTenant({ files: skills('early') });
    const earlier = await backUp(liveDir(), file);
    await tenant.upload(skills('late'));
    cpSync(liveDir(), dataDir, { recursive: true });

    const { previous } = await restore(dataDir, file);
    expect(await backUp(dataDir, join(scratch, 'again.db'))).toEqual(earlier);
    await restore(dataDir, previous);
    expect(await (await serve(dataDir)).tenant(tenant.slug).paths()).toEqual(['early', 'late']);
  });
});

it.each(['backup', 'restore'])('%s points to pg_dump on PostgreSQL', async (command) => {
  const env = { SKILLDEPOT_DATABASE_URL: 'postgres://localhost/never-reached' };
  await expect(runCommand([command, join(scratch, 'unwritten.db')], env)).rejects.toThrow('pg_dump');
});
