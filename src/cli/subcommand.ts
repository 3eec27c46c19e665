import { type Command, InvalidArgumentError } from 'commander';
import { type ClientOptions, jsonOption, urlOption } from './client.js';
import { printJson } from './output.js';

/** A subcommand that is a client of the HTTP API. */
export function clientCommand(parent: Command, nameAndArguments: string, summary: string): Command {
  return parent.command(nameAndArguments).description(summary).addOption(urlOption()).addOption(jsonOption());
}

/** Prints `result` for a program where --json is given, and else for a person. */
export function show(options: ClientOptions, result: unknown, forPeople: () => void): void {
  if (options.json) printJson(result);
  else forPeople();
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function trueOrFalse(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('It must be true or false.');
  return text === 'true';
}
