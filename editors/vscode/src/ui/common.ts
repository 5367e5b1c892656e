import { dirname } from "node:path";
import type { Hit } from "aforesaid/rpc";
import * as vscode from "vscode";
import { MissingProgram } from "../program";
import { messageOf } from "../text";

/** Returns the file on disk that is being edited, or else one that is in sight. */
export function activeFile(): vscode.Uri | undefined {
  const uris = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].map((editor) => editor?.document.uri);
  // The old side of a diff has the file's path under another scheme.
  const uri = uris.find((candidate) => candidate?.scheme === "file" || candidate?.scheme === "git");
  return uri && vscode.Uri.file(uri.fsPath);
}

/** Returns the folder from which the daemon should work out the project. */
export function activeFolder(): string | undefined {
  const file = activeFile();
  const folders = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
  const folder = file ? vscode.workspace.getWorkspaceFolder(file) : folders[0];
  return folder?.uri.fsPath ?? (file && dirname(file.fsPath));
}

const icons: Record<string, string> = { exchange: "comment-discussion", note: "note", checkpoint: "bookmark", document: "file-text", observation: "hubot" };

export function iconOf(hit: Hit): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icons[hit.kind] ?? "circle-outline");
}

/** Tells the user what failed, and offers the repair if the program is missing. */
export async function report(error: unknown): Promise<void> {
  if (!(error instanceof MissingProgram)) {
    await vscode.window.showErrorMessage(`aforesaid: ${messageOf(error)}`);
    return;
  }
  const choice = await vscode.window.showWarningMessage(messageOf(error), "Set Path", "Try Again");
  if (choice === "Set Path") {
    await openSettings();
  } else if (choice) {
    await vscode.commands.executeCommand("aforesaid.reconnect");
  }
}

export async function openSettings(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openSettings", "@ext:aforesaid.aforesaid");
}
