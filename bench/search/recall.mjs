// How well a host without the Skills extension finds skills: node bench/search/recall.mjs MCP_URL
// The view must be public and hold the skills that queries.json names.
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const { queries } = JSON.parse(readFileSync(new URL('queries.json', import.meta.url), 'utf8'));
const client = new Client({ name: 'recall', version: '1' });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));

async function list(input) {
  const [{ text }] = (await client.callTool({ name: 'list_skills', arguments: input })).content;
  const paths = [...text.matchAll(/^- (\S+):/gm)].map(([, path]) => path);
  return { paths, cursor: /^For more.* cursor "(.+)"/m.exec(text)?.[1] };
}

const nameOf = (path) => path.split('/').at(-1);

/** From 1; Infinity where it is not on the first page. */
const rankOf = async (name, query) => (await list({ query })).paths.map(nameOf).indexOf(name) + 1 || Infinity;

const names = [];
for (let page = await list({}); page; page = page.cursor && (await list({ cursor: page.cursor }))) {
  names.push(...page.paths.map(nameOf));
}
let first = 0;
for (const name of names) if ((await rankOf(name, name)) === 1) first++;
console.log(`First for its own name: ${first} of ${names.length}`);

const ranks = [];
for (const [name, query] of Object.entries(queries)) {
  if (!names.includes(name)) throw new Error(`The view lacks the skill ${name}.`);
  ranks.push(await rankOf(name, query));
  if (ranks.at(-1) > 5) console.log(`Missed ${name}: ${query}`);
}
for (const top of [1, 5, 10]) {
  console.log(`In the top ${top}: ${ranks.filter((rank) => rank <= top).length} of ${ranks.length}`);
}
await client.close();
