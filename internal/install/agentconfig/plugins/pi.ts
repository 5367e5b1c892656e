// Connects pi to aforesaid. `aforesaid install` rewrites this file, and `aforesaid uninstall` deletes it.
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { report } from "./stub.js";

/** Reports an event, and returns the context for the model. */
async function ask(ctx: ExtensionContext, event: string, fields: object = {}): Promise<string> {
  const session = { session_id: ctx.sessionManager.getSessionId(), transcript_path: ctx.sessionManager.getSessionFile(), cwd: ctx.cwd };
  const { context, notice } = await report(session, event, fields);
  if (notice && ctx.hasUI) ctx.ui.notify(notice, "info");
  return context;
}

function hiddenMessage(content: string) {
  return { customType: "aforesaid", content, display: false };
}

export default function (pi: ExtensionAPI): void {
  async function start(ctx: ExtensionContext, source: string): Promise<void> {
    const context = await ask(ctx, "SessionStart", { source });
    if (context) pi.sendMessage(hiddenMessage(context));
  }

  pi.on("session_start", (event, ctx) => start(ctx, event.reason === "reload" ? "resume" : event.reason));
  pi.on("session_compact", (_event, ctx) => start(ctx, "compact"));
  pi.on("before_agent_start", async (event, ctx) => {
    const context = await ask(ctx, "UserPromptSubmit", { prompt: event.prompt });
    return context ? { message: hiddenMessage(context) } : undefined;
  });
  pi.on("tool_result", async (event, ctx) => {
    if (!event.isError) return undefined;
    const error = event.content.filter((part) => part.type === "text");
    const fix = await ask(ctx, "PostToolUseFailure", { tool_name: event.toolName, tool_input: event.input, error });
    return fix ? { content: [...event.content, { type: "text", text: fix }] } : undefined;
  });
  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await ask(ctx, "SessionEnd");
  });
}
