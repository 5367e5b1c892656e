import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** The user's settings, where "" means the default, and the environment to run in. */
export interface Settings {
  path: string;
  home: string;
  env: NodeJS.ProcessEnv;
}

export interface Command {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export class MissingProgram extends Error {}

const windows = process.platform === "win32";
const programName = windows ? "aforesaid.exe" : "aforesaid";

export function bridgeCommand(settings: Settings): Command {
  return commandOf(settings, ["rpc", "--stdio"]);
}

/** Resumes the session of a memory, or without one shows the picker. It needs a terminal. */
export function resumeCommand(settings: Settings, memory?: string): Command {
  return commandOf(settings, memory === undefined ? ["open"] : ["open", "--", memory]);
}

/** Finds the program. Nothing is taken relative to a workspace, which might bring its own. */
function commandOf({ path, home, env }: Settings, words: string[]): Command {
  const user = (windows ? env.USERPROFILE : env.HOME) ?? homedir();
  const absolute = (setting: string): string => resolve(user, setting.replace(/^~(?=$|[\\/])/, "."));
  const args = unquote(home) ? ["--home", absolute(unquote(home)), ...words] : words;

  const wanted = unquote(path);
  const isPath = /[\\/]/.test(wanted);
  // An editor started from the desktop often lacks the shell's PATH.
  const installed = windows ? join(env.LOCALAPPDATA ?? "", "Programs", "aforesaid") : join(user, ".local", "bin");
  const folders = [...(env.PATH ?? env.Path ?? "").split(delimiter), installed].filter((folder) => isAbsolute(folder));
  const candidates = isPath ? [absolute(wanted), join(absolute(wanted), programName)] : folders.map((folder) => join(folder, wanted || programName));
  const program = candidates.flatMap((file) => (windows ? [file, `${file}.exe`] : [file])).find(canRun);
  if (program === undefined) {
    throw new MissingProgram(
      wanted
        ? `The setting aforesaid.path names ${wanted}, which is not a program. Correct it, or clear it to search PATH.`
        : "The aforesaid program was not found. Run 'go run ./cmd/aforesaid install' in a clone of its repository, or set aforesaid.path.",
    );
  }
  return { program, args, cwd: user, env };
}

/** Windows's "Copy as path" adds quotes. */
function unquote(setting: string): string {
  return setting.trim().replace(/^"(.*)"$/, "$1");
}

function canRun(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
