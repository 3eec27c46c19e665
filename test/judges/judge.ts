import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

// The judges need Node 22. The server stays on the Node that better-sqlite3 was built for.
const NODE = process.env.SKILLDEPOT_TEST_JUDGES_NODE || process.execPath;
const PROGRAMS = process.env.SKILLDEPOT_TEST_JUDGES_DIR || fileURLToPath(new URL('programs', import.meta.url));
const BIN = join(PROGRAMS, 'node_modules/.bin');

if (Number.parseInt(execFileSync(NODE, ['-p', 'process.versions.node'], { encoding: 'utf8' }), 10) < 22) {
  throw new Error('These tests need Node 22 or later. Set SKILLDEPOT_TEST_JUDGES_NODE to the path of one.');
}
if (!existsSync(BIN))
  throw new Error(`The judges are not installed. Run: npm ci --ignore-scripts --prefix ${PROGRAMS}`);

/** An empty folder that lasts as long as the running test. */
export function testFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'skilldepot-judge-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts `conformance`, `mcp-inspector` or `skills` from a test, with `cwd` as its home. `ended` gives its outcome. */
export function startJudge(program, args, { cwd = testFolder(), env = {} } = {}) {
  const own = { PATH: `${dirname(NODE)}:${process.env.PATH}`, HOME: cwd, NO_COLOR: '1', DISABLE_TELEMETRY: '1' };
  let child;
  const ended = new Promise((resolve) => {
    const options = { cwd, env: { ...own, ...env }, maxBuffer: 2 ** 28 };
    child = execFile(NODE, [join(BIN, program), ...args], options, (error, stdout, stderr) => {
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr });
    });
  });
  child.stdin.end();
  onTestFinished(() => void child.kill());
  return { child, ended };
}

/** Gives `{ code, stdout, stderr }`. */
export const runJudge = (program, args, options = {}) => startJudge(program, args, options).ended;

/** The checks that the conformance suite saved with `--output-dir folder`, less its mere notes. */
export function checksIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith('checks.json'))
    .flatMap((path) => JSON.parse(readFileSync(join(folder, path), 'utf8')))
    .filter(({ status }) => status !== 'INFO');
}

/** Runs one server scenario. A skipped scenario exits 0 with no checks, so count them. */
export async function conformanceChecks(mcpUrl, scenario, args = []) {
  const folder = testFolder();
  await runJudge('conformance', ['server', '--url', mcpUrl, '--scenario', scenario, '--output-dir', folder, ...args]);
  return checksIn(folder);
}

export const unpassed = (checks) => checks.filter(({ status }) => status !== 'SUCCESS');
