/** Callers that ask for the same thing while it is being made all wait for the one job. */
export class SharedJobs<Result> {
  readonly #running = new Map<string, Promise<Result>>();

  run(key: string, job: () => Promise<Result>): Promise<Result> {
    const running = this.#running.get(key) ?? job().finally(() => this.#running.delete(key));
    this.#running.set(key, running);
    return running;
  }
}
