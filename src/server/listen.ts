import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Settings } from './settings.js';

/** How long requests in flight get to finish. */
const GRACE_MS = 25_000;

/** How long a connection that has sent nothing gets to begin its request, once the stop has begun. */
const SILENCE_MS = 500;

const openSockets = new WeakMap<Server, Set<Socket>>();

export const TIMEOUTS = {
  // Longer than a proxy's own idle time, so that the proxy is the one to hang up.
  keepAliveTimeout: 125_000,
  headersTimeout: 15_000,
  // Room for a full-size upload on a slow line.
  requestTimeout: 15 * 60_000,
  stallTimeout: 60_000,
  connectionsCheckingInterval: 5_000,
};

/** Hangs up on a client that has stopped sending or reading, but never because our own work takes long. */
function dropStalled(server: Server, afterMs: number): void {
  const latest = new WeakMap<Socket, ServerResponse>();
  server.on('request', (request, response) => latest.set(request.socket, response));
  server.setTimeout(afterMs, (socket) => {
    const response = latest.get(socket);
    const isOurTurn = response?.req.complete && !response.writableEnded && socket.writableLength === 0;
    if (!isOurTurn) socket.destroy();
  });
}

function trackSockets(server: Server): void {
  const open = new Set<Socket>();
  openSockets.set(server, open);
  server.on('connection', (socket) => open.add(socket.once('close', () => open.delete(socket))));
}

export async function listen({ host, port }: Settings, { stallTimeout, ...options } = TIMEOUTS): Promise<Server> {
  const server = createServer(options);
  dropStalled(server, stallTimeout);
  trackSockets(server);
  // A large backlog, since every listening host reconnects at once after a restart.
  server.listen({ host, port, backlog: 4096 });
  try {
    await once(server, 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === 'EADDRINUSE' ? 'the port is in use' : message;
    throw new Error(`Can't listen on SKILLDEPOT_HOST=${host}, SKILLDEPOT_PORT=${port}: ${cause}`);
  }
  return server;
}

/** Takes no new connection, and lets requests in flight finish. */
export async function drain(server: Server): Promise<void> {
  const closed = once(server.close(), 'close');
  const reaper = setInterval(() => server.closeIdleConnections(), 20);
  // A connection that is never idle is asked to leave after its next answer.
  server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
  // Browsers and proxies connect ahead of need, and Node does not count such a connection as idle.
  const silence = setTimeout(() => {
    for (const socket of openSockets.get(server) ?? []) if (socket.bytesRead === 0) socket.destroy();
  }, SILENCE_MS);
  const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
  await closed;
  clearInterval(reaper);
  clearTimeout(silence);
  clearTimeout(deadline);
}
