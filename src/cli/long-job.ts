import { request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { type ApiClient, ApiError, notSkilldepot, redirected } from './client.js';
import { unreachable } from './patient-fetch.js';

interface JobBody {
  type: string;
  length: number;
  content: string | Readable;
}

/** A proxy that has tired of waiting answers one of these. */
const GATEWAY_STATUSES = new Set([502, 504]);

const inDoubt = (cause: string): Error =>
  new Error(`No result came (${cause}), but the server may finish all the same. The tenant's audit log tells.`);

export function jsonBody(value: object): JobBody {
  const content = JSON.stringify(value);
  return { type: 'application/json', length: Buffer.byteLength(content), content };
}

/** Posts to a path under /api/v1, and waits as long as the server works: `fetch` would give up after five minutes. */
export async function postLongJob<Result>({ target, token }: ApiClient, path: string, body: JobBody): Promise<Result> {
  const authorization = token && { authorization: `Bearer ${token}` };
  const headers = { ...authorization, 'content-type': body.type, 'content-length': body.length };
  const response = await answerTo(target.server, `/api/v1${path}`, { method: 'POST', headers }, body.content);
  const status = response.statusCode ?? 0;
  const document = await json(response).catch(() => undefined);
  if (status >= 300 && response.headers.location) throw redirected(response.headers.location);
  if (GATEWAY_STATUSES.has(status)) throw inDoubt(`status ${status}`);
  if (status >= 300) throw new ApiError(status, document ?? {});
  if (!document) throw notSkilldepot(target.server);
  return document as Result;
}

function answerTo(
  server: string,
  path: string,
  options: RequestOptions,
  content: JobBody['content'],
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (server.startsWith('https:') ? httpsRequest : httpRequest)(server + path, options, resolve);
    let sent = false;
    request.on('finish', () => {
      sent = true;
    });
    request.on('error', (error) => reject(sent ? inDoubt(error.message) : unreachable(server, error)));
    // A refusal may come before all is sent, and then the rest is of no use.
    request.on('response', (response) => response.on('end', () => request.destroy()));
    if (typeof content === 'string') request.end(content);
    else
      content
        .on('error', reject)
        .on('error', () => request.destroy())
        .pipe(request);
  });
}
