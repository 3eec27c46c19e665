// Runs a command with SKILLDEPOT_TEST_POSTGRES_URL set to a throwaway cluster: node with-cluster.mjs vitest run
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startCluster } from './cluster.mjs';

const [command, ...args] = process.argv.slice(2);
// Tests that stop PostgreSQL start clusters of their own, which do flush.
const cluster = await startCluster({ fsync: 'off' });
try {
  const child = spawn(command, args, {
    stdio: 'inherit',
    env: { ...process.env, SKILLDEPOT_TEST_POSTGRES_URL: cluster.url },
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, 'exit');
  process.exitCode = code ?? 1;
} finally {
  await cluster.remove();
}
