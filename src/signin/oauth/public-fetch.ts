import { lookup } from 'node:dns';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { Readable } from 'node:stream';

function blockListOf(family: 'ipv4' | 'ipv6', subnets: string): BlockList {
  const list = new BlockList();
  for (const [network = '', bits] of subnets.split(/\s+/).map((subnet) => subnet.split('/')))
    list.addSubnet(network, Number(bits), family);
  return list;
}

// IANA's special-purpose registries (RFC 6890), and multicast.
const SPECIAL_V4 = blockListOf(
  'ipv4',
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
  192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3`,
);
// Whatever is outside it is local, multicast, or an IPv4 address in disguise.
const GLOBAL_V6 = blockListOf('ipv6', '2000::/3');
const SPECIAL_V6 = blockListOf('ipv6', '2001::/23 2001:db8::/32 2002::/16 3fff::/20');

export function isPublicAddress(address: string): boolean {
  if (isIP(address) === 4) return !SPECIAL_V4.check(address, 'ipv4');
  return isIP(address) === 6 && GLOBAL_V6.check(address, 'ipv6') && !SPECIAL_V6.check(address, 'ipv6');
}

const notPublic = (host: string) => new Error(`${host} is not at a public address`);

/** The connection uses the very addresses that were checked, so a second DNS answer can't change them. */
const publicLookup: LookupFunction = (host, options, done) =>
  lookup(host, { ...options, all: true }, (error, found) => {
    const [first] = found ?? [];
    if (!first || !found.every(({ address }) => isPublicAddress(address))) done(error ?? notPublic(host), '');
    else if (options.all) done(null, found);
    else done(null, first.address, first.family);
  });

/**
 * GETs a URL that a stranger named, and follows no redirect. oidc-provider's own guard looks at the address only once
 * it has connected; this one never opens the connection.
 */
export async function fetchPublic(target: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const url = new URL(target instanceof Request ? target.url : target);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  // A literal address is never looked up.
  if (isIP(host) && !isPublicAddress(host)) throw notPublic(host);
  const headers = { accept: 'application/json', 'user-agent': 'skilldepot' };
  const request = get(url, { headers, lookup: publicLookup, agent: false, signal: init.signal ?? undefined });
  // Once the answer has begun, its body reports the same fault.
  request.on('error', () => {});
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) {
    response.destroy();
    throw new Error(`${url.host} answered with status ${response.statusCode}`);
  }
  const given = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(Readable.toWeb(response) as ReadableStream, { headers: given });
}
