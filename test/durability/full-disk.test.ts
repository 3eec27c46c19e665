import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { digestOf } from '../../src/skill/version.js';
import { skills } from '../harness.js';
import { spawnServer } from '../processes.js';
import { expectSoundStore, expectVerified, expectWholeReleases, uploadMarked } from './load.js';

/** A folder on a small file system that the test may really fill. Without one, a file-size limit fails the writes. */
const SMALL_DISK = process.env.SKILLDEPOT_TEST_SMALL_DISK;

const ROOM_BYTES = 1_500_000;

function realDisk(dataDir) {
  const ballast = join(dataDir, 'ballast');
  return {
    fill() {
      appendFileSync(`${ballast}-room`, Buffer.alloc(ROOM_BYTES));
      expect(() => {
        for (let megabytes = 0; megabytes < 1024; megabytes++) appendFileSync(ballast, Buffer.alloc(2 ** 20));
      }).toThrow('ENOSPC');
      rmSync(`${ballast}-room`);
    },
    free: () => rmSync(ballast),
  };
}

function sizeLimit(pid) {
  const limitTo = (bytes) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
  return { fill: () => limitTo(ROOM_BYTES), free: () => limitTo('unlimited') };
}

const hasPrlimit = !spawnSync('prlimit', ['--version']).error;

it.skipIf(process.env.SKILLDEPOT_TEST_POSTGRES_URL || !(SMALL_DISK || hasPrlimit))(
  'answers 507 on a full disk, goes on reading, and writes again once there is room',
  async () => {
    const dataDir = mkdtempSync(join(SMALL_DISK ?? tmpdir(), 'skilldepot-test-'));
    const env = { SKILLDEPOT_DATA_DIR: dataDir };
    const server = await spawnServer(env);
    onTestFinished(() => server.stop('SIGKILL').then(() => rmSync(dataDir, { recursive: true })));
    const tenant = await server.createTenant();
    const secret = 'a secret that waits for room';
    const leaky = await server.createTenant({ files: { ...skills('leaky'), 'leaky/login.txt': secret } });
    await leaky.upload(skills('leaky'));
    const purge = () => leaky.api('POST', '/purge', { body: { digest: digestOf(secret) } });
    const expectFull = ({ status, body }) => expect([status, body.code]).toEqual([507, 'disk-full']);
    const acknowledged = new Map();
    async function publish(bytes) {
      const mark = `upload ${acknowledged.size}`;
      const answer = await uploadMarked(tenant, 'team', mark, bytes);
      if (answer.status === 201) acknowledged.set(answer.body.release, { mark, skills: answer.body.skills });
      return answer;
    }
    await publish(600_000);

    const disk = SMALL_DISK ? realDisk(dataDir) : sizeLimit(server.child.pid);
    disk.fill();
    // One that fails while it is received, and then ever smaller ones, which fail in the database.
    for (const bytes of [ROOM_BYTES, 50_000, 100]) {
      let answer = await publish(bytes);
      while (answer.status === 201 && acknowledged.size < 200) answer = await publish(bytes);
      expectFull(answer);
    }
    expect((await purge()).status).toBe(507);
    expect(await expectWholeReleases(tenant, acknowledged)).toBe(acknowledged.size);
    await expectVerified(tenant);
    expect((await tenant.api('GET', '/skills?q=thing')).body.items).toHaveLength(3);

    disk.free();
    expect((await publish(600_000)).status).toBe(201);
    expect((await purge()).status).toBe(200);
    expect(readFileSync(join(dataDir, 'skilldepot.db')).includes(secret)).toBe(false);
    expect(await expectWholeReleases(tenant, acknowledged)).toBe(acknowledged.size);
    expectSoundStore(env);
  },
);
