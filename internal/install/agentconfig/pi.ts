// Connects pi to aforesaid. `aforesaid install` rewrites this file, and `aforesaid uninstall` deletes it.
import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";

const installed = {"stub":"","home":""};

interface Answer {
  hookSpecificOutput?: { additionalContext?: string };
  systemMessage?: string;
}

/** Resolves to what the stub printed. It never rejects, so that pi carries on whatever goes wrong. */
function callStub(payload: object): Promise<Answer | null> {
  const args = ["--agent", "pi", "--home", installed.home, "--failures"];
  return new Promise<string>((resolve) => {
    const child = execFile(installed.stub, args, { timeout: 3000, windowsHide: true }, (_error, stdout) => resolve(stdout));
    child.stdin?.on("error", () => resolve("")).end(JSON.stringify(payload));
  })
    .then((stdout) => JSON.parse(stdout) as Answer | null)
    .catch(() => null);
}

/** Reports an event in Claude Code's shape, and returns the context for the model, if any. */
async function report(ctx: ExtensionContext, event: string, fields: object = {}): Promise<string | undefined> {
  const answer = await callStub({
    hook_event_name: event,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    ...fields,
  });
  if (answer?.systemMessage && ctx.hasUI) ctx.ui.notify(answer.systemMessage, "info");
  return answer?.hookSpecificOutput?.additionalContext;
}

function hiddenMessage(content: string) {
  return { customType: "aforesaid", content, display: false };
}

export default function (pi: ExtensionAPI): void {
  async function start(ctx: ExtensionContext, source: string): Promise<void> {
    const context = await report(ctx, "SessionStart", { source });
    if (context) pi.sendMessage(hiddenMessage(context));
  }

  pi.on("session_start", (event, ctx) => start(ctx, event.reason === "reload" ? "resume" : event.reason));
  pi.on("session_compact", (_event, ctx) => start(ctx, "compact"));
  pi.on("before_agent_start", async (event, ctx) => {
    const context = await report(ctx, "UserPromptSubmit", { prompt: event.prompt });
    return context ? { message: hiddenMessage(context) } : undefined;
  });
  pi.on("tool_result", async (event, ctx) => {
    if (!event.isError) return undefined;
    const error = event.content.filter((part) => part.type === "text");
    const fix = await report(ctx, "PostToolUseFailure", { tool_name: event.toolName, tool_input: event.input, error });
    return fix ? { content: [...event.content, { type: "text", text: fix }] } : undefined;
  });
  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await report(ctx, "SessionEnd");
  });
}
