import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Client } from "../client";
import { Latest, Throttle } from "../pacing";
import { problemsOf, summarize, type StatusData } from "../summary";
import { line } from "../text";
import { activeFolder, openSettings } from "./common";

interface Action extends vscode.QuickPickItem {
  run?: () => Thenable<unknown>;
}

/** The status bar's item, and the menu behind it. It is driven by events, and never polls. */
export class StatusItem {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  private readonly latest = new Latest();
  private readonly reload = new Throttle(2000, () => this.load());
  private readonly parts: vscode.Disposable;
  private data: StatusData;
  private folder?: string;

  constructor(private readonly client: Client) {
    this.data = { state: client.state };
    this.parts = vscode.Disposable.from(
      this.item,
      this.reload,
      client.onState((state) => {
        this.data = { state };
        void this.load();
      }),
      client.onProgress((work) => {
        this.data.importing = work.kind === "end" ? undefined : work;
        this.draw();
        this.reload.ask();
      }),
      client.onNotice(() => this.reload.ask()),
      vscode.window.onDidChangeWindowState(({ active }) => {
        if (active) {
          this.reload.ask();
        }
      }),
      vscode.window.onDidChangeActiveTextEditor(() => {
        if (activeFolder() !== this.folder) {
          void this.load();
        }
      }),
    );
    this.item.name = "aforesaid";
    this.item.command = "aforesaid.showMenu";
    this.draw();
    this.item.show();
  }

  async showMenu(): Promise<void> {
    await Promise.race([this.load(), sleep(500)]); // a busy daemon must not hold the menu back
    const { state, status } = this.data;
    const command = (name: string) => () => vscode.commands.executeCommand(name);
    const actions: Action[] = [];
    if (state.kind === "ready") {
      actions.push(
        { label: "$(search) Search memories", run: command("aforesaid.search") },
        { label: "$(history) Show this file's history", run: command("aforesaid.showHistory") },
        { label: "$(note) Write a note", run: command("aforesaid.writeNote") },
        status?.pauses.length
          ? {
              label: "$(debug-start) Resume capture",
              description: `lifts every pause: ${line(status.pauses.map((pause) => pause.project ?? pause.session_id ?? "all projects").join(", "))}`,
              run: () => this.client.request("capture/resume", { all: true }),
            }
          : { label: "$(debug-pause) Pause capture", description: "in all projects", run: () => this.client.request("capture/pause", {}) },
      );
    } else {
      actions.push({ label: state.kind === "missing" ? "$(refresh) Look again" : "$(plug) Start and connect", run: command("aforesaid.reconnect") });
    }
    actions.push({ label: "$(gear) Settings", run: openSettings });
    // A row cuts a long text short, so choosing it shows the whole.
    const problems = "reason" in state ? [state.reason] : problemsOf(status);
    if (problems.length > 0) {
      actions.push({ label: "aforesaid doctor says more", kind: vscode.QuickPickItemKind.Separator });
      actions.push(...problems.map((problem) => ({ label: `$(warning) ${line(problem)}`, run: () => vscode.window.showWarningMessage(line(problem, 1000)) })));
    }
    const title = status ? `aforesaid ${line(status.version)}` : "aforesaid";
    const choice = await vscode.window.showQuickPick(actions, { title, placeHolder: summarize(this.data).details[0] });
    await choice?.run?.();
    await this.load();
  }

  dispose(): void {
    this.latest.cancel();
    this.parts.dispose();
  }

  private async load(): Promise<void> {
    this.latest.cancel();
    this.draw();
    if (this.client.state.kind !== "ready") {
      return;
    }
    const dir = activeFolder();
    this.folder = dir;
    // A folder may be gone, and a lost connection has a state of its own: neither is worth a message.
    const answers = await this.latest.run((token) =>
      Promise.all([
        this.client.request("status", {}, token).catch(() => undefined),
        dir === undefined ? undefined : this.client.request("project/show", { dir }, token).catch(() => undefined),
      ]),
    );
    if (answers) {
      [this.data.status, this.data.project] = answers;
      this.draw();
    }
  }

  private draw(): void {
    const { text, details, isWarning } = summarize(this.data);
    this.item.text = text;
    this.item.tooltip = details.join("\n");
    this.item.backgroundColor = isWarning ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  }
}
