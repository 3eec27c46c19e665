/** Runs jobs one at a time, in the order they were given. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(job);
    this.#last = result.then(
      () => undefined,
      () => undefined,
    );
    return result;
  }
}

/** The queue that `key` has to itself, made on first use. */
export function turnsOf<Key>(
  queues: { get(key: Key): Turns | undefined; set(key: Key, turns: Turns): unknown },
  key: Key,
): Turns {
  const turns = queues.get(key) ?? new Turns();
  queues.set(key, turns);
  return turns;
}
