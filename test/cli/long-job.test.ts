import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { ApiClient } from '../../src/cli/client.js';
import { jsonBody, postLongJob } from '../../src/cli/long-job.js';

/** A server that reads the request whole, and then does `answer`. */
async function serverThat(answer) {
  const server = createServer((request, response) => request.resume().on('end', () => answer(response)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const client = new ApiClient({ url: `http://127.0.0.1:${server.address().port}/t/acme` }, 'token');
  return { server, client, post: () => postLongJob(client, '/tenants/acme/gc', jsonBody({ keep: 1 })) };
}

test.each([
  ['hangs up', (response) => response.destroy(), 'may finish all the same'],
  ['has timed out', (response) => response.writeHead(504).end('<html>'), 'may finish all the same'],
])('tells what it means that the other end %s', async (_, answer, words) => {
  await expect((await serverThat(answer)).post()).rejects.toThrow(words);
});

test.each([
  ['redirects', (response) => response.writeHead(301, { location: '/new' }).end(), 'redirects to /new'],
  ['is another product', (response) => response.end('<html>'), 'did not answer as skilldepot does'],
  ['refuses', (response) => response.writeHead(409).end('{"detail":"In use."}'), 'In use.'],
])('says as any request does that the other end %s', async (_, answer, words) => {
  const { client, post } = await serverThat(answer);
  await expect(post()).rejects.toThrow(words);
  await expect(client.json('POST', '/tenants', {})).rejects.toThrow(words);
});

test('leaves no doubt where nothing was sent', async () => {
  const { server, post } = await serverThat(() => {});
  await once(server.close(), 'close');
  await expect(post()).rejects.toThrow('Could not reach');
});
