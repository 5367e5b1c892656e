// Connects Cline to aforesaid. `aforesaid install` rewrites this file, and `aforesaid uninstall` deletes it.
import type { AgentExtensionApi, AgentExtensionHooks, AgentTool, Message, PluginSetupContext, ToolResultContent } from "@cline/shared";
import { type Session, guarded, report } from "./stub.js";

// Cline loads the file anew for each session.
let session: Session | undefined;
let rules: Promise<string> | undefined;
let handoff = "";
/** The known fixes for each call that was looked at, by its id. */
const fixes = new Map<string, string>();

/** Returns the rules for the system prompt, which outlasts a compaction. The handoff waits for the prompt, to be stored with it. */
async function start(started: Session): Promise<string> {
  const { context } = await report(started, "SessionStart", { source: "startup" });
  const given = /^<aforesaid-rules>.*?<\/aforesaid-rules>/s.exec(context)?.[0] ?? "";
  handoff = context.slice(given.length);
  return given;
}

/** One call runs several commands, and has a result for each. */
async function fixesFor(running: Session, call: ToolResultContent): Promise<string> {
  let found = "";
  for (const { query, result, error, success } of call.content as { query?: string; result?: string; error?: string; success?: boolean }[]) {
    if (success !== false) continue;
    const failure = { tool_name: "shell", tool_input: { command: query }, tool_response: result === "" ? error : result };
    found += (await report(running, "PostToolUseFailure", failure)).context;
  }
  return found;
}

/** Adds fixes to each request. With a hook for tools in its place, Cline would print a warning. */
async function withFixes(running: Session, messages: Message[]): Promise<Message[]> {
  const callsIn = ({ content }: Message) => (typeof content === "string" ? [] : content.filter((part) => part.type === "tool_result"));
  for (const call of messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1).flatMap(callsIn)) {
    if (call.name === "run_commands" && !fixes.has(call.tool_use_id)) fixes.set(call.tool_use_id, await fixesFor(running, call));
  }
  return messages.map((message) => {
    const text = callsIn(message).map((call) => fixes.get(call.tool_use_id) ?? "").join("");
    return text && typeof message.content !== "string" ? { ...message, content: [...message.content, { type: "text", text }] } : message;
  });
}

function setup(api: AgentExtensionApi<AgentTool, Message[]>, ctx: PluginSetupContext): void {
  if (!ctx.session?.sessionId) return; // it is only listing its plugins
  const own = (session = { session_id: ctx.session.sessionId, cwd: ctx.cwd ?? ctx.workspaceInfo?.rootPath });
  api.registerRule({ id: "aforesaid", content: () => (rules ??= start(own)) });
  api.registerMessageBuilder({ name: "aforesaid", build: (messages) => withFixes(own, messages).catch(() => messages) });
  ctx.onDispose?.(async () => {
    if (rules) await report(own, "SessionEnd");
  });
}

const hooks: AgentExtensionHooks = {
  beforeRun: guarded(async ({ snapshot }) => {
    const text = snapshot.messages.at(-1)?.content.find((part) => part.type === "text")?.text ?? "";
    const prompt = /<user_input[^>]*>(.*)<\/user_input>/s.exec(text)?.[1];
    if (!session || !prompt || snapshot.parentAgentId) return undefined;
    const appendContext = `${handoff}\n${(await report(session, "UserPromptSubmit", { prompt })).context}`.trim();
    handoff = "";
    return appendContext ? { appendContext } : undefined;
  }),
};

export default { name: "aforesaid", manifest: { capabilities: ["hooks", "rules", "messageBuilders"] }, setup: guarded(setup), hooks };
