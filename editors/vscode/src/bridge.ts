import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter, type MessageConnection } from "vscode-jsonrpc/node";
import type { Command } from "./program";

const maxStderr = 2000;
const shutdownTimeoutMs = 1000;

/** One run of `aforesaid rpc --stdio`. */
export interface Bridge {
  connection: MessageConnection;
  /** Resolves once the process is gone, with what it said on stderr. */
  ended: Promise<string>;
  close(): Promise<void>;
}

export function openBridge({ program, args, cwd, env }: Command): Bridge {
  const child = spawn(program, args, { cwd, env, windowsHide: true });
  const connection = createMessageConnection(new StreamMessageReader(child.stdout), new StreamMessageWriter(child.stdin));
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => (stderr = (stderr + chunk).slice(0, maxStderr)));
  child.on("error", (error) => (stderr ||= error.message));
  // Some other program, or a broken stream: either way no reply will come.
  connection.onError(() => child.kill());

  const ended = new Promise<string>((resolve) => {
    child.on("close", () => {
      connection.dispose(); // rejects the requests that still wait
      resolve(stderr.trim().replace(/^aforesaid: /, ""));
    });
  });

  async function shutDown(): Promise<void> {
    await connection.sendRequest("shutdown", {});
    await connection.sendNotification("exit");
    await ended;
  }

  async function close(): Promise<void> {
    await Promise.race([shutDown().catch(() => undefined), sleep(shutdownTimeoutMs, undefined, { ref: false })]);
    child.kill("SIGKILL");
    await ended;
  }

  return { connection, ended, close };
}
