import { setTimeout as sleep } from 'node:timers/promises';
import { Option } from 'commander';
import { ApiError } from '../client.js';
import { secondsToWait } from '../patient-fetch.js';
import { wholeNumber } from '../subcommand.js';
import type { Progress } from './progress.js';

/** A proxy says 502 or 504 where the server restarted or was slow: like a dropped connection, they leave doubt. */
const DOUBTFUL_STATUSES = new Set([502, 504]);
const BUSY_STATUSES = new Set([429, 503]);

/** Failures that may pass. A bad certificate or an unknown host won't. */
const PASSING_FAULT = /^(ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_(SOCKET|\w+_TIMEOUT))/;

export interface Patience {
  retries: number;
  progress: Pick<Progress, 'say'>;
}

export const retriesOption = (): Option =>
  new Option('--retries <count>', 'how often to retry a busy server or a dropped connection')
    .argParser(wholeNumber)
    .default(5);

/** `read` throws an ApiError for a refusal. It is told whether an earlier attempt may have taken effect unseen. */
export async function withRetries<Result>(
  { retries, progress }: Patience,
  send: () => Promise<Response>,
  read: (response: Response, mayBeDone: boolean) => Promise<Result>,
): Promise<Result> {
  let mayBeDone = false;
  for (let attempt = 0; ; attempt++) {
    let waitSeconds = Math.min(2 ** attempt, 30) * (0.5 + Math.random() / 2);
    try {
      const response = await send();
      waitSeconds = secondsToWait(response) ?? waitSeconds;
      return await read(response, mayBeDone);
    } catch (error) {
      const status = error instanceof ApiError ? error.status : 0;
      const fault = faultCodeOf(error);
      const doubtful = DOUBTFUL_STATUSES.has(status) || PASSING_FAULT.test(fault);
      if (attempt >= retries || !(doubtful || BUSY_STATUSES.has(status))) throw error;
      mayBeDone ||= doubtful && fault !== 'ECONNREFUSED';
      const cause = (error as Error).message.replace(/\.$/, '');
      progress.say(`${cause}. Retry ${attempt + 1} of ${retries} in ${Math.ceil(waitSeconds)} s.`);
      await sleep(waitSeconds * 1000);
    }
  }
}

function faultCodeOf(error: unknown): string {
  if (!(error instanceof Error)) return '';
  return String((error as NodeJS.ErrnoException).code ?? faultCodeOf(error.cause));
}
