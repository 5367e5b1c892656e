import type { Hit, SearchParams } from "aforesaid/rpc";
import * as vscode from "vscode";
import type { Client } from "../client";
import { Latest } from "../pacing";
import { MissingProgram } from "../program";
import { age, dotted, excerpt, line, messageOf, origin, titleOf } from "../text";
import { activeFolder, iconOf, report } from "./common";
import { setMuted } from "./mute";
import { openMemory } from "./pages";

interface Row extends vscode.QuickPickItem {
  hit?: Hit;
  /** Set on the row that fetches the next page. */
  cursor?: string;
}

const pageSize = 30;
const typingPauseMs = 60;
const maxSelection = 20_000;
const scopeKey = "searchScope";
const beside: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon("split-horizontal"), tooltip: "Open to the Side" };
const resume: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon("terminal"), tooltip: "Resume This Session" };
const mute: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon("mute"), tooltip: "Mute: Stop Giving This to Agents" };
const unmute: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon("unmute"), tooltip: "Unmute" };

/** Searches for the selection, or else the word at the cursor. */
export function recallSelection(client: Client, memento: vscode.Memento): void {
  const editor = vscode.window.activeTextEditor;
  const range = editor?.selection.isEmpty ? editor.document.getWordRangeAtPosition(editor.selection.active) : editor?.selection;
  search(client, memento, range ? editor?.document.getText(range).trim().slice(0, maxSelection) : "");
}

/** Opens the search box. While it is empty, it shows the hits for `selection`, or else the latest memories. */
export function search(client: Client, memento: vscode.Memento, selection = ""): void {
  const cwd = activeFolder();
  const latest = new Latest();
  const box = vscode.window.createQuickPick<Row>();
  let narrow = cwd !== undefined && memento.get(scopeKey) === "project";
  let pause: NodeJS.Timeout | undefined;
  /** Enter was pressed before the hits for what was typed had come. */
  let accepted = false;

  function params(): SearchParams {
    const common = { k: pageSize, cwd, scope: narrow ? "project" : "all" } as const;
    if (box.value.trim()) {
      return { ...common, query: box.value, typing: true };
    }
    if (selection) {
      // Quotes in code are not a request for an exact phrase.
      return { ...common, query: selection.replaceAll('"', " ").trim() || selection };
    }
    return { ...common, query: "", since: new Date(0).toISOString() }; // an empty query needs a filter
  }

  async function load(cursor?: string): Promise<void> {
    const asked = params();
    box.busy = true;
    box.title = `${box.value.trim() ? "Memories" : selection ? "Memories for the selection" : "Latest memories"} in ${narrow ? "this project" : "all projects"}`;
    box.buttons = cwd ? [{ iconPath: new vscode.ThemeIcon(narrow ? "filter-filled" : "filter"), tooltip: narrow ? "Search All Projects" : "Search Only This Project" }] : [];
    try {
      const page = await latest.run((token) => client.request("memory/search", { ...asked, cursor }, token));
      if (!page) {
        return;
      }
      const kept = cursor ? box.items.filter(({ hit }) => hit) : [];
      const added = page.hits.map(rowOf);
      const more = page.next_cursor ? [{ label: "Show more", iconPath: new vscode.ThemeIcon("chevron-down"), alwaysShow: true, cursor: page.next_cursor }] : [];
      box.keepScrollPosition = cursor !== undefined;
      box.items = kept.length + added.length > 0 ? [...kept, ...added, ...more] : [nothing(asked.query, narrow)];
      box.activeItems = added.slice(0, 1);
      box.busy = false;
      if (accepted) {
        choose(added[0]);
      }
    } catch (error) {
      box.busy = false;
      box.items = [{ label: "$(error) The search failed", detail: messageOf(error), alwaysShow: true }];
      if (error instanceof MissingProgram) {
        box.hide();
        void report(error);
      }
    }
    accepted = false;
  }

  function choose(row: Row | undefined, toSide = false): void {
    if (row?.hit) {
      box.hide();
      openMemory(row.hit.id, toSide).catch(report);
    } else if (row?.cursor) {
      void load(row.cursor);
    }
  }

  async function toggleMuted(row: Row): Promise<void> {
    if (row.hit) {
      const changed = rowOf({ ...row.hit, muted: !row.hit.muted });
      await setMuted(client, row.hit.id, !row.hit.muted);
      box.keepScrollPosition = true;
      box.items = box.items.map((other) => (other === row ? changed : other));
      box.activeItems = box.items.filter((other) => other === changed);
    }
  }

  box.placeholder = selection ? `“${line(selection, 45)}”, or type another search` : "Search what you and your agents said";
  box.matchOnDetail = true; // only to embolden the match: every row is always shown
  Object.assign(box, { sortByLabel: false }); // keeps the daemon's order; not in the published types
  box.onDidChangeValue(() => {
    latest.cancel();
    clearTimeout(pause);
    accepted = false;
    box.busy = true;
    pause = setTimeout(() => void load(), typingPauseMs);
  });
  box.onDidTriggerButton(() => {
    narrow = !narrow;
    void memento.update(scopeKey, narrow ? "project" : "all");
    void load();
  });
  box.onDidAccept(() => {
    if (box.busy) {
      accepted = true;
    } else {
      choose(box.selectedItems[0], selection !== "");
    }
  });
  box.onDidTriggerItemButton(({ item, button }) => {
    if (button === beside) {
      choose(item, true);
    } else if (button === resume) {
      box.hide();
      void vscode.commands.executeCommand("aforesaid.resume", item.hit?.id);
    } else {
      toggleMuted(item).catch(report);
    }
  });
  box.onDidHide(() => {
    latest.cancel();
    clearTimeout(pause);
    box.dispose();
  });
  box.show();
  void load();
}

function rowOf(hit: Hit): Row {
  return {
    hit,
    label: line(titleOf(hit), 56),
    description: dotted(age(hit.time), line(hit.project), origin(hit)),
    detail: excerpt(hit),
    iconPath: iconOf(hit),
    buttons: [...(hit.session_short_id ? [resume] : []), hit.muted ? unmute : mute, beside],
    alwaysShow: true,
  };
}

function nothing(query: string, narrow: boolean): Row {
  const advice = query ? "Try other words." : "Conversations with your agents appear here as they happen.";
  return { label: query ? "No memory matches" : "No memories yet", detail: narrow ? "The filter button above widens the search to all projects." : advice, alwaysShow: true };
}
