import { CancellationTokenSource, type CancellationToken } from "vscode-jsonrpc/node";

/** Runs requests of which only the newest matters. */
export class Latest {
  private source?: CancellationTokenSource;

  /** Cancels the run before. One that was itself cancelled yields undefined, however it ended. */
  async run<T>(work: (token: CancellationToken) => Promise<T>): Promise<T | undefined> {
    this.cancel();
    this.source = new CancellationTokenSource();
    const { token } = this.source;
    try {
      const result = await work(token);
      return token.isCancellationRequested ? undefined : result;
    } catch (error) {
      if (token.isCancellationRequested) {
        return undefined;
      }
      throw error;
    }
  }

  cancel(): void {
    this.source?.cancel();
  }
}

/** Turns a burst of calls into one, a little later. Unlike a debounce, an endless burst cannot put it off. */
export class Throttle {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly delayMs: number,
    private readonly work: () => Promise<void> | void,
  ) {}

  ask(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.work();
    }, this.delayMs);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
