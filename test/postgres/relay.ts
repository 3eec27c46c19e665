import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Stands between a server and PostgreSQL, as a network does, and fails as one does. */
export async function startRelay(databaseUrl) {
  const target = new URL(databaseUrl);
  const sockets = new Set();
  const forgotten = new WeakSet();
  const relay = {
    url: '',
    /** While true, connections are taken and nothing passes either way. */
    hanging: false,
    /** Called with each piece that a client sends, as text. It may give a function that is called with the answer. */
    onSend: undefined,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    /** The connections that are open now stay open and carry nothing more. New ones work. */
    forget() {
      for (const socket of sockets) forgotten.add(socket);
    },
    async stop() {
      relay.cut();
      await once(server.close(), 'close');
    },
  };

  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    let onAnswer;
    let inTurn = Promise.resolve();
    client.on('data', (bytes) => {
      if (relay.hanging || forgotten.has(client)) return;
      onAnswer = relay.onSend?.(bytes.toString('latin1'));
      database.write(bytes);
    });
    database.on('data', (bytes) => {
      const held = onAnswer?.();
      onAnswer = undefined;
      inTurn = inTurn.then(() => held).then(() => relay.hanging || forgotten.has(client) || client.write(bytes));
    });
    for (const [socket, other] of [
      [client, database],
      [database, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {});
      socket.on('close', () => {
        sockets.delete(socket);
        other.destroy();
      });
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  relay.url = Object.assign(new URL(databaseUrl), { hostname: '127.0.0.1', port: server.address().port }).href;
  return relay;
}
