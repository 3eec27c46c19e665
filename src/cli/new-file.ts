import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Option } from 'commander';

export const overwriteOption = (): Option =>
  new Option('--overwrite', 'replace the file if it exists, once the new one is whole');

export function requireWritable(file: string, { overwrite }: { overwrite?: boolean }): void {
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new Error(`${file} is not a plain file. Name a file to write.`);
  if (existing && !overwrite) throw new Error(`${file} exists. Name another file, or give --overwrite.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);
}
