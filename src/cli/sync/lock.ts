import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK_FILE = '.skilldepot-sync.lock';
const WORK_FOLDER = '.skilldepot-sync.tmp';

const PATIENCE_MS = 30_000;
const POLL_MS = 100;

function isRunning(pid: number): boolean {
  // In a container, a new run can get the id of the one that was killed.
  if (!(pid > 0) || pid === process.pid) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function holderOf(lock: string): string | undefined {
  try {
    return readFileSync(lock, 'utf8');
  } catch {
    return undefined;
  }
}

async function acquire(lock: string): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; ) {
    try {
      return writeFileSync(lock, String(process.pid), { flag: 'wx' });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    const holder = holderOf(lock);
    // Looked at twice, since its holder may be just about to write its id.
    await sleep(POLL_MS);
    if (holder === holderOf(lock) && !isRunning(Number(holder))) rmSync(lock, { force: true });
    else if (Date.now() > deadline) throw new Error(`Another sync is at work here. If none is, delete ${lock}`);
  }
}

/** Runs `job` as the only sync in `dir`, with an empty folder on the same file system, so that renames are atomic. */
export async function withWorkDir<Result>(dir: string, job: (workDir: string) => Promise<Result>): Promise<Result> {
  const [lock, workDir] = [join(dir, LOCK_FILE), join(dir, WORK_FOLDER)];
  mkdirSync(dir, { recursive: true });
  await acquire(lock);
  try {
    rmSync(workDir, { recursive: true, force: true });
    mkdirSync(workDir);
    return await job(workDir);
  } finally {
    rmSync(workDir, { recursive: true, force: true });
    rmSync(lock, { force: true });
  }
}
