import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiClient, ApiError } from '../client.js';
import type { Payload } from './payload.js';
import type { Progress } from './progress.js';
import type { PublishResult } from './report.js';

/** A proxy says 502 or 504 where the server restarted or was slow: like a dropped connection, they leave doubt. */
const DOUBTFUL_STATUSES = new Set([502, 504]);
const BUSY_STATUSES = new Set([429, 503]);

/** Failures that may pass. A bad certificate or an unknown host won't. */
const PASSING_FAULT = /^(ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_(SOCKET|\w+_TIMEOUT))/;

const LONGEST_WAIT_SECONDS = 120;

export interface Sending {
  client: ApiClient;
  query: URLSearchParams;
  payload: Payload;
  retries: number;
  progress: Pick<Progress, 'say' | 'showSent'>;
}

/** A retry is safe: an upload is atomic, and the same bytes sent again change nothing. */
export async function sendWithRetries(sending: Sending): Promise<PublishResult> {
  const { retries, progress } = sending;
  let mayBeStored = false;
  for (let attempt = 0; ; attempt++) {
    let waitSeconds = Math.min(2 ** attempt, 30) * (0.5 + Math.random() / 2);
    try {
      const response = await post(sending);
      waitSeconds = secondsToWait(response) ?? waitSeconds;
      const mayBeOwnRelease = response.status === 409 && mayBeStored && sending.query.has('ifRelease');
      const result = (mayBeOwnRelease && (await resultIfStored(sending))) || (await resultOf(response));
      if (mayBeStored && !result.changed)
        progress.say('The server has this content: an earlier attempt may have stored it.');
      return result;
    } catch (error) {
      const status = error instanceof ApiError ? error.status : 0;
      const fault = faultCodeOf(error);
      const doubtful = DOUBTFUL_STATUSES.has(status) || PASSING_FAULT.test(fault);
      if (attempt >= retries || !(doubtful || BUSY_STATUSES.has(status))) throw error;
      mayBeStored ||= doubtful && fault !== 'ECONNREFUSED';
      const cause = (error as Error).message.replace(/\.$/, '');
      progress.say(`${cause}. Retry ${attempt + 1} of ${retries} in ${Math.ceil(waitSeconds)} s.`);
      await sleep(waitSeconds * 1000);
    }
  }
}

function post({ client, query, payload: { body, contentType }, progress }: Sending): Promise<Response> {
  async function* counted(): AsyncGenerator<Uint8Array> {
    // Slices, since a Blob in memory would come as one chunk.
    for (let sent = 0; sent < body.size; ) {
      const chunk = new Uint8Array(await body.slice(sent, sent + 2 ** 18).arrayBuffer());
      yield chunk;
      sent += chunk.length;
      progress.showSent(sent, body.size);
    }
  }
  return client.send(`${client.tenantPath}/releases?${query}`, {
    method: 'POST',
    headers: { 'content-type': contentType, 'content-length': String(body.size) },
    body: counted() as unknown as BodyInit,
    duplex: 'half',
    // Followed, a redirect would turn the upload into a GET.
    redirect: 'manual',
  } as RequestInit);
}

async function resultOf(response: Response): Promise<PublishResult> {
  const location = response.headers.get('location');
  if (!response.ok && location)
    throw new Error(`The server redirects to ${location}. Give its real address as the URL`);
  if (!response.ok) throw await ApiError.from(response);
  if (response.headers.get('content-type')?.includes('json')) {
    const result: PublishResult = await response.json();
    if (Array.isArray(result?.skills)) return result;
  }
  throw new Error(`${new URL(response.url).origin} did not answer as skilldepot does. Check the URL`);
}

/** Our own lost attempt may be the release that `ifRelease` now trips over. If so, a dry run finds nothing to change. */
async function resultIfStored(sending: Sending): Promise<PublishResult | undefined> {
  const query = new URLSearchParams(sending.query);
  query.delete('ifRelease');
  query.set('dryRun', 'true');
  const result = await resultOf(await post({ ...sending, query }));
  return result.changed ? undefined : result;
}

function secondsToWait(response: Response): number | undefined {
  const header = response.headers.get('retry-after') ?? '';
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.min(Math.max(seconds, 0), LONGEST_WAIT_SECONDS);
}

function faultCodeOf(error: unknown): string {
  if (!(error instanceof Error)) return '';
  return String((error as NodeJS.ErrnoException).code ?? faultCodeOf(error.cause));
}
