import { expect } from 'vitest';
import { modernRequest } from './harness.js';

/** An open `subscriptions/listen` stream, past its acknowledgement. */
export async function listen(mcpUrl, token, notifications = { resourcesListChanged: true }) {
  const response = await fetch(mcpUrl, modernRequest('subscriptions/listen', { notifications }, token));
  expect(response.status).toBe(200);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = '';

  /** The next message; undefined once the stream has ended. */
  async function next() {
    for (;;) {
      const event = /^data: (.*)\n\n/m.exec(pending);
      if (event) {
        pending = pending.slice(event.index + event[0].length);
        return JSON.parse(event[1]);
      }
      const { value, done } = await reader.read();
      if (done) return undefined;
      pending += value;
    }
  }

  /** Every notification up to the stream's end, as "method" or "method uri". Something must end the stream. */
  async function untilEnd() {
    const heard = [];
    for (let message = await next(); message; message = await next()) {
      if (message.method)
        heard.push([message.method.replace('notifications/', ''), message.params.uri ?? []].flat().join(' '));
    }
    return heard;
  }

  return { headers: response.headers, acknowledgement: await next(), next, untilEnd, close: () => reader.cancel() };
}
