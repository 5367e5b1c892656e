import type { Methods, Notice, WorkDone } from "aforesaid/rpc";
import { CancellationToken, ConnectionError, Emitter, ErrorCodes, ProgressType, ResponseError } from "vscode-jsonrpc/node";
import { openBridge, type Bridge } from "./bridge";
import { bridgeCommand, MissingProgram, type Settings } from "./program";

export type State = { kind: "connecting" | "ready" } | { kind: "missing" | "offline"; reason: string };

/** The first wait before reconnecting, which doubles up to the longest. */
export interface Backoff {
  firstMs: number;
  longestMs: number;
}

export const notFoundCode = -32012;

const gone = "The daemon has stopped.";
const outdated = "The daemon is older than this extension. Run 'aforesaid install' with a newer program.";

/** A connection to the daemon that reconnects by itself. It knows nothing of VS Code. */
export class Client {
  private readonly stateChanged = new Emitter<State>();
  private readonly noticed = new Emitter<Notice>();
  private readonly progressed = new Emitter<WorkDone>();
  readonly onState = this.stateChanged.event;
  readonly onNotice = this.noticed.event;
  readonly onProgress = this.progressed.event;

  private current: State = { kind: "connecting" };
  private bridge?: Bridge;
  private attempt?: { ready: Promise<Bridge>; byUser: boolean };
  private retry?: NodeJS.Timeout;
  private failures = 0;
  private disposed = false;

  constructor(
    private readonly settings: () => Settings,
    private readonly backoff: Backoff = { firstMs: 500, longestMs: 30_000 },
  ) {}

  get state(): State {
    return this.current;
  }

  /** Sends a request, and starts the daemon if need be. Work that the user did not ask for should wait for "ready". */
  async request<M extends keyof Methods>(method: M, params: Methods[M]["params"], token: CancellationToken = CancellationToken.None): Promise<Methods[M]["result"]> {
    const bridge = await this.connect();
    try {
      return await bridge.connection.sendRequest(method, params, token);
    } catch (error) {
      throw isDisconnect(error) ? new Error(`${gone} Try again.`) : explained(error);
    }
  }

  /** Drops any connection and makes one with the present settings. The outcome is in `state`. */
  async restart(): Promise<void> {
    const closing = this.drop();
    this.failures = 0;
    await Promise.allSettled([closing, this.connect()]);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.drop();
  }

  private async connect(): Promise<Bridge> {
    if (this.attempt?.byUser === false) {
      // A retry does not start a stopped daemon, so its failure is not this caller's.
      await this.attempt.ready.catch(() => undefined);
    }
    if (this.disposed) {
      throw new Error("The extension has stopped.");
    }
    return this.attempt?.ready ?? this.begin(true);
  }

  private begin(byUser: boolean): Promise<Bridge> {
    clearTimeout(this.retry);
    if (byUser) {
      this.setState({ kind: "connecting" });
    }
    let bridge: Bridge;
    try {
      const command = bridgeCommand(this.settings());
      // An open editor must not undo `service stop` or `uninstall`.
      bridge = openBridge(byUser ? command : { ...command, args: [...command.args, "--reconnect"] });
    } catch (thrown) {
      const error = explained(thrown);
      this.fail({ kind: error instanceof MissingProgram ? "missing" : "offline", reason: error.message });
      return Promise.reject(error);
    }
    this.bridge = bridge;
    this.attempt = { ready: this.subscribe(bridge), byUser };
    return this.attempt.ready;
  }

  private async subscribe(bridge: Bridge): Promise<Bridge> {
    const { connection } = bridge;
    const isCurrent = (): boolean => this.bridge === bridge;
    connection.onNotification("memory/notice", (params: Notice) => {
      if (isCurrent()) {
        this.noticed.fire(params);
      }
    });
    connection.onProgress(new ProgressType<WorkDone>(), "import", (value) => {
      if (isCurrent()) {
        this.progressed.fire(value);
      }
    });
    connection.listen();
    try {
      await connection.sendRequest("memory/subscribe", {});
    } catch (error) {
      await bridge.close();
      const reason = (await bridge.ended) || (isDisconnect(error) ? "The aforesaid program ended without an answer." : explained(error).message);
      if (isCurrent()) {
        this.fail({ kind: "offline", reason });
      }
      throw new Error(reason);
    }

    const since = Date.now();
    void bridge.ended.then(() => {
      if (isCurrent()) {
        // A daemon that crashes soon after each start is not restarted at full speed.
        if (Date.now() - since > this.backoff.longestMs) {
          this.failures = 0;
        }
        this.fail({ kind: "offline", reason: gone });
      }
    });
    if (isCurrent()) {
      this.setState({ kind: "ready" });
    }
    return bridge;
  }

  private fail(state: State): void {
    this.bridge = this.attempt = undefined;
    const wait = Math.min(this.backoff.firstMs * 2 ** this.failures, this.backoff.longestMs);
    this.failures++;
    this.retry = setTimeout(() => void this.begin(false).catch(() => undefined), wait);
    this.setState(state);
  }

  private async drop(): Promise<void> {
    const { bridge } = this;
    clearTimeout(this.retry);
    this.bridge = this.attempt = undefined;
    await bridge?.close();
  }

  private setState(state: State): void {
    if (JSON.stringify(state) !== JSON.stringify(this.current)) {
      this.current = state;
      this.stateChanged.fire(state);
    }
  }
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof ResponseError && codes.includes(error.code);
}

function isDisconnect(error: unknown): boolean {
  return error instanceof ConnectionError || hasCode(error, ErrorCodes.PendingResponseRejected, ErrorCodes.MessageWriteError);
}

function explained(error: unknown): Error {
  if (hasCode(error, ErrorCodes.MethodNotFound)) {
    return new Error(outdated);
  }
  return error instanceof Error ? error : new Error(String(error));
}
