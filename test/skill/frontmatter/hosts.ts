import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { digestOf, makeVersion } from '../../../src/skill/version.js';

/** The official client, connected in memory to a peer that answers every read with the text last given. */
export async function connectReader() {
  const [near, far] = InMemoryTransport.createLinkedPair();
  let text = '';
  far.onmessage = ({ id, method, params }) => {
    if (id === undefined) return;
    const capabilities = { resources: {}, extensions: { 'io.modelcontextprotocol/skills': {} } };
    const result =
      method === 'initialize'
        ? { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: 'peer', version: '1' } }
        : { contents: [{ uri: params.uri, text }] };
    far.send({ jsonrpc: '2.0', id, result });
  };
  await far.start();
  const client = new Client({ name: 'test-host', version: '1' });
  await client.connect(near);
  const skills = new SkillsClient(client);

  /** Fails unless the official client and `yaml` both read `bytes` as exactly `frontmatter`. */
  async function expectHostsRead(bytes: Buffer, frontmatter) {
    text = bytes.toString();
    const file = { path: 'SKILL.md', digest: digestOf(bytes), size: bytes.length };
    const entry = JSON.parse(makeVersion(frontmatter.name, frontmatter, [file], []).entry);
    expect(entry.frontmatter).toEqual(frontmatter);
    await skills.read(entry, undefined, { cacheMode: 'refresh' });
    const [, yaml] = /^---\r?\n([\s\S]*?)^---[ \t]*$/m.exec(text);
    // Hosts differ on whether the last line break belongs to the YAML.
    for (const source of [yaml, yaml.replace(/\r?\n$/, '')]) {
      expect(parse(source, { logLevel: 'error' })).toEqual(frontmatter);
    }
  }
  return { expectHostsRead, close: () => client.close() };
}
