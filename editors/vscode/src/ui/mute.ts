import * as vscode from "vscode";
import type { Client } from "../client";
import { line } from "../text";
import { activeMemory } from "./pages";

/** Mutes or unmutes the memory of a row of the history. From the palette, it asks for an id. */
export async function muteChosen(client: Client, row: unknown, muted: boolean): Promise<void> {
  const id =
    row instanceof vscode.TreeItem
      ? row.id
      : await vscode.window.showInputBox({
          title: muted ? "Mute a Memory" : "Unmute a Memory",
          prompt: "The id that a citation or a search shows",
          value: activeMemory(),
        });
  if (id?.trim()) {
    await setMuted(client, id.trim(), muted);
  }
}

export async function setMuted(client: Client, id: string, muted: boolean): Promise<void> {
  const { title } = await client.request("memory/mute", { id, muted });
  vscode.window.setStatusBarMessage(`${muted ? "Muted" : "Unmuted"} “${line(title, 50)}”`, 5000);
}
