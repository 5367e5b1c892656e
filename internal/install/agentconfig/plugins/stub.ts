// What the plugins share. `install` puts this text in place of the line that imports it.
import { execFile } from "node:child_process";

const installed = {"agent":"","stub":"","home":""};

/** Names a session as Claude Code's payloads do. */
export interface Session {
  session_id: string;
  cwd: string | undefined;
  transcript_path?: string | undefined;
}

/** Context for the model, and a line for the person. Either may be empty. */
export interface Answer {
  context: string;
  notice: string;
}

export const silence: Answer = { context: "", notice: "" };

/** Reports an event to the stub. It never rejects, so that the agent carries on whatever goes wrong. */
export async function report(session: Session, event: string, fields: object = {}): Promise<Answer> {
  const args = ["--agent", installed.agent, "--home", installed.home, "--failures"];
  try {
    const payload = JSON.stringify({ hook_event_name: event, ...session, ...fields });
    const printed = await new Promise<string>((resolve, reject) => {
      const options = { timeout: 2000, killSignal: "SIGKILL", windowsHide: true } as const;
      const child = execFile(installed.stub, args, options, (_error, stdout) => resolve(stdout));
      child.stdin?.on("error", reject).end(payload);
    });
    const answer = JSON.parse(printed) as { hookSpecificOutput?: { additionalContext?: string }; systemMessage?: string };
    return { context: answer.hookSpecificOutput?.additionalContext ?? "", notice: answer.systemMessage ?? "" };
  } catch {
    return silence;
  }
}

/** Keeps a handler's exceptions from the agent, whose next release may pass it something else. */
export function guarded<Args extends unknown[], Result>(handler: (...args: Args) => Result | Promise<Result>) {
  return async (...args: Args): Promise<Result | undefined> => {
    try {
      return await handler(...args);
    } catch {
      return undefined;
    }
  };
}
