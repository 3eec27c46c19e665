import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs one statement on a PostgreSQL database, and gives its rows. */
export async function queryPostgres(url, text, values = undefined) {
  const { Client } = await import('pg');
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** The settings of an empty store of its own, and the way to remove it. It is SQLite unless a cluster is named. */
export async function freshDatabase(clusterUrl = process.env.SKILLDEPOT_TEST_POSTGRES_URL) {
  const dataDir = mkdtempSync(join(tmpdir(), 'skilldepot-test-'));
  const env = { SKILLDEPOT_DATA_DIR: dataDir };
  const dropFolder = async () => rmSync(dataDir, { recursive: true, force: true });
  if (!clusterUrl) return { env, drop: dropFolder };

  const name = `test_${randomBytes(8).toString('hex')}`;
  await queryPostgres(clusterUrl, `create database ${name}`);
  const url = Object.assign(new URL(clusterUrl), { pathname: name });
  return {
    env: { ...env, SKILLDEPOT_DATABASE_URL: url.href },
    async drop() {
      await dropFolder();
      await queryPostgres(clusterUrl, `drop database if exists ${name} with (force)`);
    },
  };
}
