import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, expect, test } from 'vitest';
import { listen, TIMEOUTS } from '../../src/server/listen.js';

const SHORT = { keepAliveTimeout: 100, headersTimeout: 300, stallTimeout: 300, connectionsCheckingInterval: 50 };
const server = await listen({ host: '127.0.0.1', port: 0 }, { ...TIMEOUTS, ...SHORT });
const { port } = server.address();
afterAll(() => void server.close().closeAllConnections());

server.on('request', (request, response) => {
  if (request.url === '/slow') setTimeout(() => response.end('done'), 3 * SHORT.stallTimeout);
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
