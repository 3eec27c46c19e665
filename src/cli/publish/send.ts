import { type ApiClient, ApiError, notSkilldepot } from '../client.js';
import type { Payload } from './payload.js';
import type { Progress } from './progress.js';
import type { PublishResult } from './report.js';
import { withRetries } from './retry.js';

export interface Sending {
  client: ApiClient;
  query: URLSearchParams;
  payload: Payload;
  retries: number;
  progress: Pick<Progress, 'say' | 'showSent'>;
}

/** A retry is safe: an upload is atomic, and the same bytes sent again change nothing. */
export function sendWithRetries(sending: Sending): Promise<PublishResult> {
  async function read(response: Response, mayBeStored: boolean): Promise<PublishResult> {
    const mayBeOwnRelease = response.status === 409 && mayBeStored && sending.query.has('ifRelease');
    const result = (mayBeOwnRelease && (await resultIfStored(sending))) || (await resultOf(response));
    if (mayBeStored && !result.changed)
      sending.progress.say('The server has this content: an earlier attempt may have stored it.');
    return result;
  }
  return withRetries(sending, () => post(sending), read);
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
  } as RequestInit);
}

async function resultOf(response: Response): Promise<PublishResult> {
  if (!response.ok) throw await ApiError.from(response);
  if (response.headers.get('content-type')?.includes('json')) {
    const result: PublishResult = await response.json();
    if (Array.isArray(result?.skills)) return result;
  }
  throw notSkilldepot(new URL(response.url).origin);
}

/** Our own lost attempt may be the release that `ifRelease` now trips over. If so, a dry run finds nothing to change. */
async function resultIfStored(sending: Sending): Promise<PublishResult | undefined> {
  const query = new URLSearchParams(sending.query);
  query.delete('ifRelease');
  query.set('dryRun', 'true');
  const result = await resultOf(await post({ ...sending, query }));
  return result.changed ? undefined : result;
}
