import { type Command, Option } from 'commander';
import type { PublisherRequest } from '../../access/publishers.js';
import type { PublisherJson } from '../../api/publishers.js';
import { ApiClient, type ClientOptions } from '../client.js';
import { printLine, printTable } from '../output.js';
import { signInAsCiJob } from '../publish/ci-identity.js';
import { clientCommand, show } from '../subcommand.js';

function rowOf({ id, name, system, repositoryId, ref, environment, source, prefix }: PublisherJson) {
  return [id, name, system, repositoryId, ref, environment, source, prefix];
}

export function define(command: Command): void {
  clientCommand(command, 'list', "list the tenant's publishers").action(async (options: ClientOptions) => {
    const client = new ApiClient(options);
    const items = await client.list<PublisherJson>(`${client.tenantPath}/publishers`);
    const header = ['ID', 'NAME', 'SYSTEM', 'REPOSITORY', 'REF', 'ENVIRONMENT', 'SOURCE', 'PREFIX'];
    show(options, { items }, () => printTable(header, items.map(rowOf)));
  });

  clientCommand(command, 'create <name>', "let a repository's CI jobs publish with no stored secret")
    .addOption(new Option('--system <system>', 'the CI system').choices(['github', 'gitlab']).makeOptionMandatory())
    .option('--issuer <url>', 'which one, where the server trusts several of that system')
    .requiredOption('--repository-id <id>', "the repository's or project's numeric id")
    .requiredOption('--owner-id <id>', "its owner's or namespace's numeric id")
    .option('--ref <ref>', 'the only ref that may publish, such as refs/heads/main or refs/tags/v*')
    .option('--environment <name>', 'the only environment that may publish')
    .requiredOption('--source <source>', 'the only source it writes to, such as acme/web')
    .option('--prefix <prefix>', 'the only prefix it writes under')
    .action(async (name: string, { url, json, ...fields }: ClientOptions & Omit<PublisherRequest, 'name'>) => {
      const client = new ApiClient({ url });
      const created = await client.json<PublisherJson>('POST', `${client.tenantPath}/publishers`, { name, ...fields });
      show({ json }, created, () => printLine(`Created the publisher ${created.name}, with the id ${created.id}.`));
    });

  clientCommand(command, 'delete <id>', "delete a publisher, and end its jobs' tokens at once").action(
    async (id: string, options: ClientOptions) => {
      const client = new ApiClient(options);
      await client.json('DELETE', `${client.tenantPath}/publishers/${encodeURIComponent(id)}`);
      show(options, { deleted: id }, () => printLine(`Deleted the publisher ${id}.`));
    },
  );

  clientCommand(command, 'token', 'in a CI job: print a 15-minute token, for several commands to share')
    .option('--publisher <name>', 'which publisher to act as, where the job fits several')
    .action(async (options: ClientOptions & { publisher?: string }) => {
      const issued = await signInAsCiJob(new ApiClient(options), options.publisher);
      show(options, issued, () => printLine(issued.token));
    });
}
