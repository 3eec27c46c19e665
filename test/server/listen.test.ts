import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { drain, listen, TIMEOUTS } from '../../src/server/listen.js';

const SHORT = { keepAliveTimeout: 100, headersTimeout: 300, stallTimeout: 300, connectionsCheckingInterval: 50 };
const server = await listen({ host: '127.0.0.1', port: 0 }, { ...TIMEOUTS, ...SHORT });
const { port } = server.address();
afterAll(() => void server.close().closeAllConnections());

server.on('request', (request, response) => {
  if (request.url === '/slow') setTimeout(() => response.end('done'), 2 * SHORT.stallTimeout);
  else if (request.url === '/large') response.end(Buffer.alloc(64 * 2 ** 20));
  else request.resume().on('end', () => response.end());
});

test.each([
  ['says nothing', ''],
  ['stops within its headers', 'GET / HTTP/1.1\r\nHost: x\r\n'],
  ['stops within its body', 'POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{'],
  ['never reads its answer', 'GET /large HTTP/1.1\r\nHost: x\r\n\r\n'],
  ['stays idle after its answer', 'GET / HTTP/1.1\r\nHost: x\r\n\r\n'],
])('a client that %s is dropped', async (_what, sent) => {
  const client = connect({ port, host: '127.0.0.1', allowHalfOpen: true }).on('error', () => {});
  const [accepted] = await once(server, 'connection');
  client.write(sent);
  await new Promise((resolve) => accepted.once('close', resolve));
  expect(client.writableEnded).toBe(false);
  client.destroy();
});

test('a client that waits for slow work is not dropped', async () => {
  expect(await (await fetch(`http://127.0.0.1:${port}/slow`)).text()).toBe('done');
});

test('a stop drops a connection that has sent nothing, and waits for one that has begun', async () => {
  const stopping = await listen({ host: '127.0.0.1', port: 0 });
  stopping.on('request', (_request, response) => response.end('done'));
  async function connected() {
    const client = connect({ port: stopping.address().port, host: '127.0.0.1' });
    return { client, accepted: (await once(stopping, 'connection'))[0] };
  }
  const [silent, begun] = [await connected(), await connected()];
  begun.client.write('GET / HTTP/1.1\r\n');
  await expect.poll(() => begun.accepted.bytesRead).toBeGreaterThan(0);
  const drained = drain(stopping);
  await once(silent.client.resume(), 'close');
  begun.client.write('Host: x\r\n\r\n');
  expect(await text(begun.client)).toMatch(/done$/);
  await drained;
});
