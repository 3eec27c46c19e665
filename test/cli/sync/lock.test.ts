import { readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withWorkDir } from '../../../src/cli/sync/lock.js';
import { emptyFolder } from '../../trees.js';

const LOCK = '.skilldepot-sync.lock';
const LONG_AGO = new Date(2000, 0);

function lockedBy(holder, touched) {
  const dir = emptyFolder();
  writeFileSync(join(dir, LOCK), holder);
  utimesSync(join(dir, LOCK), touched, touched);
  return dir;
}

test.each([
  ['a process here, even a suspended one', `${process.ppid}\n${hostname()}`, LONG_AGO],
  ['a process of the same id in another container', `${process.pid}\nelsewhere`, undefined],
])('a run waits for %s', async (_, holder, touched) => {
  const [dir, job] = [lockedBy(holder, touched ?? new Date()), vi.fn()];
  const run = withWorkDir(dir, job);
  await sleep(250);
  expect(job).not.toHaveBeenCalled();
  rmSync(join(dir, LOCK));
  await run;
  expect(job).toHaveBeenCalled();
});

test.each([
  ['before it wrote its id', ''],
  ['in another container', `${process.ppid}\nelsewhere`],
])('the lock of a run that was killed %s is taken over', async (_, holder) => {
  const dir = lockedBy(holder, LONG_AGO);
  expect(await withWorkDir(dir, async () => 'ran')).toBe('ran');
  expect(readdirSync(dir)).toEqual([]);
});

test('a long run keeps its lock fresh', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const dir = emptyFolder();
  await withWorkDir(dir, async () => {
    utimesSync(join(dir, LOCK), LONG_AGO, LONG_AGO);
    vi.advanceTimersToNextTimer();
    await expect.poll(() => statSync(join(dir, LOCK)).mtimeMs, { timeout: 10_000 }).toBeGreaterThan(+LONG_AGO);
  });
});
