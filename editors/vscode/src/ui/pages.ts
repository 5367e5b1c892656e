import * as vscode from "vscode";
import { hasCode, notFoundCode, type Client } from "../client";
import { Throttle } from "../pacing";

const scheme = "aforesaid";

// The id is the only name: VS Code keeps the names of tabs, where the text of a forgotten prompt must not remain.
function uriOf(id: string): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${id}.md` });
}

function idOf(uri: vscode.Uri): string {
  return uri.path.replace(/^\/|\.md$/g, "");
}

/** Returns the id of the memory in the active tab, if it shows one. */
export function activeMemory(): string | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const uri = input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom ? input.uri : undefined;
  return uri?.scheme === scheme ? idOf(uri) : undefined;
}

export async function openMemory(id: string, beside = false): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uriOf(id));
  if (vscode.workspace.getConfiguration("aforesaid").get("openAs") === "source") {
    await vscode.window.showTextDocument(document, { viewColumn: beside ? vscode.ViewColumn.Beside : undefined });
  } else {
    await vscode.commands.executeCommand("vscode.openWith", document.uri, "vscode.markdown.preview.editor", {
      viewColumn: beside ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active,
      preview: true,
    });
  }
}

/** Serves memories as read-only Markdown, and keeps the open ones current. */
export function servePages(client: Client): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const stale = new Set<string>();
  const reload = new Throttle(500, () => {
    if (client.state.kind === "ready") {
      stale.forEach((id) => changed.fire(uriOf(id)));
    }
    stale.clear();
  });

  function markStale(only?: string): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === scheme && (only ?? idOf(uri)) === idOf(uri)) {
        stale.add(idOf(uri));
        reload.ask();
      }
    }
  }

  async function provideTextDocumentContent(uri: vscode.Uri, token: vscode.CancellationToken): Promise<string> {
    try {
      return (await client.request("memory/get", { id: idOf(uri), markdown: true }, token)).markdown ?? "";
    } catch (error) {
      if (hasCode(error, notFoundCode)) {
        return "This memory has been forgotten.\n";
      }
      throw error;
    }
  }

  return vscode.Disposable.from(
    changed,
    reload,
    client.onNotice(({ type, memory }) => {
      if (type !== "injection") {
        markStale(memory?.id);
      }
    }),
    client.onState(({ kind }) => {
      if (kind === "ready") {
        markStale();
      }
    }),
    vscode.workspace.registerTextDocumentContentProvider(scheme, { onDidChange: changed.event, provideTextDocumentContent }),
  );
}
