import { type Command, InvalidArgumentError, Option } from 'commander';
import { isSkillPath, NAME_RULE } from '../skill/name.js';

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function prefix(text: string): string {
  const path = text.replace(/^\/+|\/+$/g, '');
  if (path && !isSkillPath(path)) throw new InvalidArgumentError(`Each part of it must be ${NAME_RULE}.`);
  return path;
}

/** The options that decide skills' paths, which `check` and `publish` share. */
export function addLayoutOptions(command: Command): Command {
  return command
    .option('--prefix <path>', "put this before each skill's path, such as acme/billing", prefix)
    .addOption(new Option('--layout <layout>', "tree keeps a skill's folders in its path").choices(['flat', 'tree']))
    .option('--strip <count>', 'with --layout tree: leave this many leading folders out', wholeNumber);
}
