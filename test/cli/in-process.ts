import { Command } from 'commander';
import { vi } from 'vitest';

/**
 * Runs a command without the cost of a process, one at a time. It rejects with what the command throws: for how that
 * is printed, and its exit status, use `runCli`.
 */
export async function runCommand([name, ...args], env = {}) {
  const command = new Command(name).exitOverride();
  (await import(`../../src/cli/commands/${name}.ts`)).define(command);
  for (const variable of Object.keys(process.env).filter((key) => /^SKILLDEPOT_(?!TEST_)/.test(key))) {
    vi.stubEnv(variable, undefined);
  }
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  const output = { stdout: '', stderr: '' };
  const spies = Object.keys(output).map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text) => {
      output[stream] += text;
      return true;
    }),
  );
  try {
    await command.parseAsync(args, { from: 'user' });
    return { code: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
    vi.unstubAllEnvs();
  }
}
