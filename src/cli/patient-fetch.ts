import { setTimeout as sleep } from 'node:timers/promises';

const RATE_LIMIT_TRIES = 30;
const LONGEST_WAIT_SECONDS = 120;

/** What `Retry-After` asks for, in either of its forms (RFC 9110, 10.2.3). */
export function secondsToWait(response: Response): number | undefined {
  const header = response.headers.get('retry-after') ?? '';
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.min(Math.max(seconds, 0), LONGEST_WAIT_SECONDS);
}

/** `fetch` that waits out a 429, since reading a large catalog can outrun the rate limit. */
export async function patientFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  for (let tries = 1; ; tries++) {
    const response = await fetch(url, init);
    if (response.status !== 429 || tries === RATE_LIMIT_TRIES) return response;
    await response.body?.cancel();
    await sleep((secondsToWait(response) ?? 1) * 1000, undefined, { signal: init?.signal ?? undefined });
  }
}

/** `fetch` itself says only "fetch failed" or "terminated". */
export function unreachable(server: string, error: unknown): Error {
  const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  return new Error(`Could not reach ${server}: ${message || code}`, { cause: error });
}
