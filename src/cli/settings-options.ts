import { type Command, Option } from 'commander';
import { flagOf, readSettings, SETTINGS, type Settings, variableOf } from '../server/settings.js';
import { UsageError } from './output.js';

/** For commands that work on the store directly. */
export const dataDirOption = (): Option => settingOption('dataDir');

export function settingOption(key: keyof Settings): Option {
  const { schema, help } = SETTINGS[key];
  const fallback = schema.parse(undefined);
  const value = typeof fallback === 'boolean' ? '[true|false]' : '<value>';
  return new Option(
    `${flagOf(key)} ${value}`,
    `${help} (${variableOf(key)}${fallback === undefined ? '' : `, default ${fallback}`})`,
  );
}

export function settingsOf(command: Command): Settings {
  try {
    return readSettings(process.env, command.opts());
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}
