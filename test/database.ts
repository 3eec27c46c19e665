import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The settings of an empty store of its own, and the way to remove it. */
export async function freshDatabase() {
  const dataDir = mkdtempSync(join(tmpdir(), 'skilldepot-test-'));
  return {
    env: { SKILLDEPOT_DATA_DIR: dataDir },
    drop: async () => rmSync(dataDir, { recursive: true, force: true }),
  };
}
