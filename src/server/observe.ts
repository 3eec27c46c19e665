import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { App, Request } from '../http/env.js';
import type { Services } from '../http/services.js';
import type { Subscriptions } from '../mcp/subscriptions.js';

/** Gives the step that begins every request: it gets an id, and a log line once it is answered. */
export function observe(
  _app: App,
  { log }: Services,
  _subscriptions: Subscriptions,
): (request: Request, response: ServerResponse) => void {
  return (request, response) => {
    const began = performance.now();
    request.id = randomUUID();
    response.setHeader('x-request-id', request.id);
    response.on('close', () => {
      const { id: requestId, method, mcpMethod, url = '', principal } = request;
      const ms = Math.round((performance.now() - began) * 10) / 10;
      // Never the query: it may hold an authorization code.
      const path = url.split('?', 1)[0];
      log.info(
        { requestId, method, path, mcpMethod, status: response.statusCode, ms, actor: principal?.name },
        'request',
      );
    });
  };
}
