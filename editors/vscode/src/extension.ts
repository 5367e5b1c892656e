import * as vscode from "vscode";
import { Client } from "./client";
import { MissingProgram, type Settings } from "./program";
import { report } from "./ui/common";
import { History } from "./ui/history";
import { muteChosen } from "./ui/mute";
import { openMemory, servePages } from "./ui/pages";
import { rememberSelection, writeNote } from "./ui/remember";
import { resume } from "./ui/resume";
import { recallSelection, search } from "./ui/search";
import { StatusItem } from "./ui/status";

const toldMissingKey = "toldMissing";

let running: Client | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const client = new Client(readSettings);
  running = client;
  const history = new History(client);
  const status = new StatusItem(client);

  async function reconnect(quietly = false): Promise<void> {
    await client.restart();
    const { state } = client;
    if ("reason" in state && !quietly) {
      void report(state.kind === "missing" ? new MissingProgram(state.reason) : new Error(state.reason));
    }
    await context.globalState.update(toldMissingKey, state.kind === "missing");
  }

  const commands: Record<string, (argument: unknown) => unknown> = {
    search: () => search(client, context.workspaceState),
    recallSelection: () => recallSelection(client, context.workspaceState),
    rememberSelection: () => rememberSelection(client),
    writeNote: () => writeNote(client),
    open: (id) => openMemory(String(id)),
    pickSession: () => resume(readSettings()),
    resume: (row) => resume(readSettings(), row instanceof vscode.TreeItem ? row.id : String(row)),
    mute: (row) => muteChosen(client, row, true),
    unmute: (row) => muteChosen(client, row, false),
    showHistory: () => vscode.commands.executeCommand("aforesaid.history.focus"),
    refreshHistory: () => (client.state.kind === "ready" ? history.load() : reconnect()),
    showOlder: () => history.showOlder(),
    showMenu: () => status.showMenu(),
    reconnect: () => reconnect(),
  };
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (argument: unknown): Promise<void> => {
      try {
        await run(argument);
      } catch (error) {
        void report(error);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`aforesaid.${name}`, guarded));
  }

  context.subscriptions.push(
    history,
    status,
    servePages(client),
    client.onState(({ kind }) => void vscode.commands.executeCommand("setContext", "aforesaid.state", kind)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      // The settings editor saves while the user types, so a failure shows only in the status item.
      if (change.affectsConfiguration("aforesaid.path")) {
        void reconnect(true);
      } else if (change.affectsConfiguration("aforesaid.home")) {
        void offerNewHome();
      }
    }),
  );

  // Connecting makes the folder, which half a typed path must not do.
  async function offerNewHome(): Promise<void> {
    if (await vscode.window.showInformationMessage("aforesaid uses the new home folder once it reconnects.", "Reconnect")) {
      await reconnect();
    }
  }

  // A missing program is announced once, not in every new window.
  void reconnect(context.globalState.get(toldMissingKey, false));
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}

function readSettings(): Settings {
  const settings = vscode.workspace.getConfiguration("aforesaid");
  const text = (key: string): string => {
    const value = settings.get(key);
    return typeof value === "string" ? value : "";
  };
  return { path: text("path"), home: text("home"), env: process.env };
}
