import type { RememberParams } from "aforesaid/rpc";
import * as vscode from "vscode";
import type { Client } from "../client";
import { count, line, quotation } from "../text";
import { activeFolder, report } from "./common";
import { openMemory } from "./pages";

/** Keeps the selection as a note, with where it is from. With nothing selected, it asks for a note. */
export async function rememberSelection(client: Client): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selections = editor?.selections.filter((selection) => editor.document.getText(selection).trim()) ?? [];
  if (!editor || selections.length === 0) {
    return writeNote(client);
  }
  const { document } = editor;
  const cwd = activeFolder();
  const quoted = selections.sort((a, b) => a.start.compareTo(b.start)).map((selection) => tidy(document, selection));
  const ranges = quoted.map(({ start, end }) => ({ first: start.line + 1, last: end.line + 1 }));
  const source = `${vscode.workspace.asRelativePath(document.uri, false)}:${ranges.map(({ first, last }) => (first === last ? first : `${first}-${last}`)).join(",")}`;
  const code = quoted.map((range) => document.getText(range)).join("\n");
  const lines = ranges.reduce((sum, { first, last }) => sum + last - first + 1, 0);
  const remark = await vscode.window.showInputBox({
    title: `Remember ${count(lines, "line")} of ${line(source, 60)}`,
    placeHolder: "Why does this matter? (optional)",
    ignoreFocusOut: true,
  });
  if (remark !== undefined) {
    await remember(client, { text: quotation(remark, source, document.languageId, code), kind: "snippet", cwd });
  }
}

/** Takes in the first line's indentation, and leaves out a last line of which nothing is selected. */
function tidy(document: vscode.TextDocument, { start, end }: vscode.Range): vscode.Range {
  const inMargin = (at: vscode.Position): boolean => at.character <= document.lineAt(at).firstNonWhitespaceCharacterIndex;
  return new vscode.Range(inMargin(start) ? start.with({ character: 0 }) : start, inMargin(end) ? document.lineAt(end.line - 1).range.end : end);
}

export async function writeNote(client: Client): Promise<void> {
  const cwd = activeFolder();
  const text = await vscode.window.showInputBox({ title: "Write a note", placeHolder: "What should your agents know about this project?", ignoreFocusOut: true });
  if (text?.trim()) {
    await remember(client, { text, kind: "fact", cwd });
  }
}

async function remember(client: Client, note: RememberParams): Promise<void> {
  try {
    const { id } = await client.request("memory/remember", note);
    offer(client, id).catch(report);
  } catch (error) {
    void report(error);
    // What was typed is otherwise gone with its box.
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: note.text, language: "markdown" }));
  }
}

async function offer(client: Client, id: string): Promise<void> {
  const choice = await vscode.window.showInformationMessage(`Remembered as ${line(id)}.`, "Open", "Forget");
  if (choice === "Open") {
    await openMemory(id, true);
  } else if (choice === "Forget") {
    await client.request("memory/forget", { ids: [id], confirm: true });
    vscode.window.setStatusBarMessage("The note is forgotten.", 4000);
  }
}
