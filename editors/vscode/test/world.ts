import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../src/client";
import type { Settings } from "../src/program";

export const program = process.env.AFORESAID_TEST_PROGRAM ?? "";
if (!program) {
  throw new Error("Set AFORESAID_TEST_PROGRAM to a built aforesaid, or run .ci/editors.");
}

/** A user with an empty home, and a client of the real daemon there. */
export class World {
  readonly user = realpathSync(mkdtempSync(join(tmpdir(), "aforesaid-")));
  readonly project = join(this.user, "ledger");
  readonly settings: Settings = { path: "", home: "", env: { HOME: this.user, PATH: dirname(program) } };
  readonly client = new Client(
    () => {
      this.attempts++;
      return this.settings;
    },
    { firstMs: 20, longestMs: 200 },
  );
  /** Counts the client's attempts to connect, each of which reads the settings once. */
  attempts = 0;
  private readonly session = randomUUID();
  private clock = Date.UTC(2025, 2, 14);

  constructor(t: TestContext) {
    mkdirSync(this.project);
    t.after(async () => {
      await this.client.dispose();
      this.run("service", "stop");
      rmSync(this.user, { recursive: true });
    });
  }

  run(...args: string[]): string {
    return execFileSync(program, args, { env: this.settings.env, cwd: this.user, encoding: "utf8", stdio: "pipe" });
  }

  daemonPid(): number {
    return (JSON.parse(this.run("service", "status", "--json")) as { pid: number }).pid;
  }

  /** Appends an exchange to a transcript of Claude Code's, in which the agent edits a file of the project. */
  say(prompt: string, reply: string, file = "main.go"): void {
    this.append(this.exchange(prompt, reply, file));
  }

  /** Appends enough for a long import, in one write so that the daemon cannot keep pace. */
  flood(): void {
    this.append(Array.from({ length: 4000 }, (_, n) => this.exchange(`Question ${n}`, "An answer. ".repeat(100), "main.go")).join(""));
  }

  private append(lines: string): void {
    const folder = join(this.user, ".claude", "projects", "ledger");
    mkdirSync(folder, { recursive: true });
    appendFileSync(join(folder, `${this.session}.jsonl`), lines);
  }

  private exchange(prompt: string, reply: string, file: string): string {
    const id = randomUUID();
    const messages = [
      { role: "user", content: prompt },
      { role: "assistant", content: [{ type: "tool_use", id, name: "Edit", input: { file_path: join(this.project, file) } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: "Updated" }] },
      { role: "assistant", content: [{ type: "text", text: reply }] },
    ];
    const record = (message: { role: string }): string =>
      JSON.stringify({ type: message.role, uuid: randomUUID(), sessionId: this.session, cwd: this.project, timestamp: new Date((this.clock += 1000)), message });
    return messages.map((message) => `${record(message)}\n`).join("");
  }
}

export async function eventually(what: string, holds: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 60_000; !holds(); ) {
    if (Date.now() > deadline) {
      throw new Error(`Timed out waiting until ${what}`);
    }
    await sleep(10);
  }
}
