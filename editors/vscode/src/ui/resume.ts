import * as vscode from "vscode";
import { resumeCommand, type Settings } from "../program";
import { activeFolder } from "./common";

/** The program is the terminal's own process, so no shell reads the id. */
export function resume(settings: Settings, memory?: string): void {
  const { program, args, cwd } = resumeCommand(settings, memory);
  vscode.window.createTerminal({ shellPath: program, shellArgs: args, cwd: activeFolder() ?? cwd, isTransient: true }).show();
}
