/** One reset, step or tool call. Its abort signal is made only if the environment reads it. */
export class Call {
  #controller: AbortController | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  throwIfAborted(): void {
    this.#controller?.signal.throwIfAborted();
  }

  /** What the environment's functions are given: these fields, and `signal`. */
  context<Fields extends object>(fields: Fields): Fields & { readonly signal: AbortSignal } {
    return Object.assign(new Context(this), fields);
  }
}

class Context {
  readonly #call: Call;

  constructor(call: Call) {
    this.#call = call;
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }
}
