import { basename } from "node:path";
import type { Hit, FileResult } from "aforesaid/rpc";
import * as vscode from "vscode";
import type { Client } from "../client";
import { Latest, Throttle } from "../pacing";
import { day, dotted, inert, line, messageOf, origin, titleOf } from "../text";
import { activeFile, iconOf } from "./common";

const pageSize = 25;
const empty: FileResult = { hits: [] };

/** The view of what agents did with the active file, newest first. It asks for nothing while hidden. */
export class History implements vscode.TreeDataProvider<vscode.TreeItem> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  private readonly view = vscode.window.createTreeView("aforesaid.history", { treeDataProvider: this });
  private readonly latest = new Latest();
  private readonly reload = new Throttle(1000, () => this.load());
  private readonly parts: vscode.Disposable;
  private file = activeFile();
  private pages = 1;
  private shown = empty;
  private drawnOn = "";

  constructor(private readonly client: Client) {
    this.parts = vscode.Disposable.from(
      this.view,
      this.changed,
      this.reload,
      this.view.onDidChangeVisibility(() => this.load()),
      vscode.window.onDidChangeActiveTextEditor(() => this.follow()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.follow()),
      // "Today" may have passed meanwhile.
      vscode.window.onDidChangeWindowState(() => {
        if (this.drawnOn !== new Date().toDateString()) {
          this.changed.fire();
        }
      }),
      client.onState(() => void this.load()),
      client.onNotice(({ type }) => {
        if (type !== "injection" && this.view.visible) {
          this.reload.ask();
        }
      }),
    );
    void this.load();
  }

  getTreeItem(item: vscode.TreeItem): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: vscode.TreeItem): vscode.TreeItem[] {
    if (parent) {
      return this.shown.hits.filter(({ time }) => day(time) === parent.label).map(itemOf);
    }
    this.drawnOn = new Date().toDateString();
    const days = new Set(this.shown.hits.map(({ time }) => day(time)));
    const items = [...days].map((label) => new vscode.TreeItem(label, vscode.TreeItemCollapsibleState.Expanded));
    if (this.shown.next_cursor) {
      const older = new vscode.TreeItem("Show older");
      older.id = `older-${this.pages}`;
      older.iconPath = new vscode.ThemeIcon("chevron-down");
      older.command = { command: "aforesaid.showOlder", title: "Show Older" };
      items.push(older);
    }
    return items;
  }

  async showOlder(): Promise<void> {
    this.pages++;
    await this.load();
  }

  async load(): Promise<void> {
    const { file } = this;
    this.latest.cancel();
    this.view.title = file ? line(basename(file.fsPath)) : "Agent History";
    if (this.client.state.kind !== "ready") {
      this.show(empty); // which brings up the manifest's advice
    } else if (!file) {
      this.show(empty, "Open a file to see what your agents did with it.");
    } else if (this.view.visible) {
      try {
        const page = await this.latest.run((token) => this.fetch(file.fsPath, token));
        if (page) {
          this.show(page, page.hits.length === 0 ? "No agent has read or changed this file." : undefined);
        }
      } catch (error) {
        this.show(empty, messageOf(error));
      }
    }
  }

  dispose(): void {
    this.latest.cancel();
    this.parts.dispose();
  }

  /** Stays on the last file while a memory or anything else is in front. */
  private async follow(): Promise<void> {
    const file = activeFile();
    const editing = vscode.window.activeTextEditor?.document.uri.fsPath === file?.fsPath;
    if (file && file.fsPath !== this.file?.fsPath && (editing || !this.file)) {
      this.file = file;
      this.pages = 1;
      await this.load();
    }
  }

  /** Reads every open page afresh, since any memory may have grown or been forgotten. */
  private async fetch(path: string, token: vscode.CancellationToken): Promise<FileResult> {
    const hits: Hit[] = [];
    let cursor: string | undefined;
    for (let n = 0; n < this.pages && (n === 0 || cursor); n++) {
      const page = await this.client.request("memory/file", { path, limit: pageSize, cursor }, token);
      hits.push(...page.hits);
      cursor = page.next_cursor;
    }
    // A memory that arrives between two pages can repeat a row, and a tree refuses that.
    return { hits: [...new Map(hits.map((hit) => [hit.id, hit])).values()], next_cursor: cursor };
  }

  private show(page: FileResult, message?: string): void {
    this.view.message = message;
    // Redrawing would close a tooltip that is being read.
    if (JSON.stringify(page) !== JSON.stringify(this.shown)) {
      this.shown = page;
      this.changed.fire();
    }
  }
}

function itemOf(hit: Hit): vscode.TreeItem {
  const item = new vscode.TreeItem(titleOf(hit));
  item.id = hit.id;
  item.description = origin(hit);
  item.tooltip = `${inert(hit.snippet)}\n\n${dotted(origin(hit), new Date(hit.time).toLocaleString(), hit.id)}`;
  item.iconPath = iconOf(hit);
  item.contextValue = hit.muted ? "muted" : "memory";
  item.command = { command: "aforesaid.open", title: "Open Memory", arguments: [hit.id] };
  return item;
}
