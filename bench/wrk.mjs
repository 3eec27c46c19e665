import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { checkedAnswers, requestOf } from './calls.mjs';
import { benchFile, owned, scratchPath } from './servers.mjs';

/** Checks every call once, and gives a load that repeats them. */
export async function prepareLoad(url, calls) {
  const answers = await checkedAnswers(url, calls);
  const file = scratchPath('requests');
  writeFileSync(file, calls.map((call, id) => `${answers[id].length} ${requestOf(call, id).raw}\t`).join(''));

  /** Runs for `seconds`, or until `stop`. One wrong or missing answer fails the benchmark. */
  function start({ seconds, connections = 32 }) {
    const args = [
      '-t1',
      `-c${connections}`,
      `-d${seconds}s`,
      '--timeout',
      '10s',
      '-s',
      benchFile('wrk.lua'),
      url,
      '--',
      file,
    ];
    const child = spawn('wrk', args, { stdio: ['ignore', 'pipe', 'inherit'] });
    owned(child);
    const finished = text(child.stdout).then((output) => {
      const result = JSON.parse(output.trim().split('\n').at(-1));
      assert.equal(result.failed, 0, `${result.failed} of ${result.requests} answers were wrong or missing`);
      return result;
    });
    function stop() {
      child.kill('SIGINT');
      return finished;
    }
    return { finished, stop };
  }
  return { answers, start };
}
