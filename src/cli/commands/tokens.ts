import { type Command, Option } from 'commander';
import type { TokenJson } from '../../api/tokens.js';
import { ApiClient, type ClientOptions } from '../client.js';
import { printLine, printTable } from '../output.js';
import { clientCommand, show } from '../subcommand.js';

interface CreateOptions extends ClientOptions {
  role: string;
  channels?: string[];
  source?: string;
  prefix?: string;
  expiresAt?: string;
}

function boundsOf({ channels, source, prefix }: TokenJson): string | undefined {
  const bounds = Object.entries({ channels, source, prefix }).filter(([, value]) => value);
  return bounds.map(([key, value]) => `${key}=${value}`).join(' ') || undefined;
}

export function define(command: Command): void {
  clientCommand(command, 'list', "list the tenant's tokens").action(async (options: ClientOptions) => {
    const client = new ApiClient(options);
    const items = await client.list<TokenJson>(`${client.tenantPath}/tokens`);
    const rows = items.map((token) => [token.id, token.name, token.role, boundsOf(token), token.expiresAt]);
    show(options, { items }, () => printTable(['ID', 'NAME', 'ROLE', 'BOUND TO', 'EXPIRES'], rows));
  });

  clientCommand(command, 'create <name>', 'create a token and print its secret, which is shown only this once')
    .addOption(new Option('--role <role>', 'what it may do').choices(['read', 'publish', 'admin']).default('read'))
    .option('--channels <names>', 'for read: the only channels it reads, separated by commas', (list) =>
      list.split(/\s*,\s*/),
    )
    .option('--source <source>', 'for publish: the only source it writes to')
    .option('--prefix <prefix>', 'for publish: the only prefix it writes under')
    .option('--expires-at <time>', 'such as 2030-01-31 or 2030-01-31T12:00:00Z')
    .action(async (name: string, options: CreateOptions) => {
      const { role, channels, source, prefix, expiresAt } = options;
      const client = new ApiClient(options);
      const request = { name, role, channels, source, prefix, expiresAt };
      const created = await client.json<TokenJson & { token: string }>('POST', `${client.tenantPath}/tokens`, request);
      show(options, created, () => printLine(created.token));
    });

  clientCommand(command, 'delete <id>', 'revoke a token at once').action(async (id: string, options: ClientOptions) => {
    const client = new ApiClient(options);
    await client.json('DELETE', `${client.tenantPath}/tokens/${encodeURIComponent(id)}`);
    show(options, { deleted: id }, () => printLine(`Revoked the token ${id}.`));
  });
}
