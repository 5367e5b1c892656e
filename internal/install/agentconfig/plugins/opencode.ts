// Connects OpenCode or Kilo to aforesaid. `aforesaid install` rewrites this file, and `aforesaid uninstall` deletes it.
import { setImmediate } from "node:timers/promises";
import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import type { Plugin } from "@opencode/plugin";
import type { SessionRequest } from "@opencode/plugin/promise/session";
import { type Answer, type Session, guarded, report, silence } from "./stub.js";

interface Followed {
  session: Session;
  /** The answer to the latest start or compaction, until a prompt stores it. */
  opening: Promise<Answer>;
}

/** Follows the sessions of one OpenCode process. Sub-agents are given nothing. */
class Sessions {
  private readonly followed = new Map<string, Followed>();

  constructor(private readonly lookUp: (id: string) => Promise<{ directory: string; parentID?: string | undefined }>) {}

  /** There is no event for a resumed session, so each starts when it is first heard of. */
  private async follow(id: string, source: string): Promise<Followed | undefined> {
    if (!this.followed.has(id) || source === "compact") {
      const { directory, parentID } = await this.lookUp(id);
      const session = { session_id: id, cwd: directory };
      if (!parentID) this.followed.set(id, { session, opening: report(session, "SessionStart", { source }) });
    }
    return this.followed.get(id);
  }

  async prompted(id: string, prompt: string): Promise<Answer> {
    const followed = await this.follow(id, "startup");
    if (!followed) return silence;
    const { session, opening } = followed;
    followed.opening = Promise.resolve(silence);
    const answers = [await opening, await report(session, "UserPromptSubmit", { prompt })];
    const all = (key: keyof Answer) => answers.map((answer) => answer[key]).filter(Boolean).join("\n");
    return { context: all("context"), notice: all("notice") };
  }

  async compacted(id: string): Promise<void> {
    await this.follow(id, "compact");
  }

  /** Returns what a turn that goes on after a compaction must be told with each request. */
  async unstored(id: string): Promise<string> {
    return (await this.followed.get(id)?.opening)?.context ?? "";
  }

  async failed(id: string, tool: string, input: unknown, output: unknown): Promise<Answer> {
    const session = this.followed.get(id)?.session;
    return session ? report(session, "PostToolUseFailure", { tool_name: tool, tool_input: input, tool_response: output }) : silence;
  }

  async end(): Promise<void> {
    await Promise.all([...this.followed.values()].map(({ session }) => report(session, "SessionEnd")));
  }
}

/** A command that fails still counts as completed. */
function exitedBadly(metadata: unknown): boolean {
  return Boolean((metadata as { exit?: unknown } | undefined)?.exit);
}

type Part = Parameters<NonNullable<Hooks["chat.message"]>>[1]["parts"][number];

function enabledIfOurs(part: Part): Part {
  return part.type === "text" && part.synthetic && part.text.startsWith("<aforesaid-") ? { ...part, ignored: false } : part;
}

/**
 * OpenCode 1 and Kilo store a synthetic part with its prompt, and do not show it. It is stored as ignored,
 * and enabled for each request, because the session would otherwise get its title from the handoff.
 */
function server({ client }: PluginInput): Promise<Hooks> {
  const sessions = new Sessions(async (id) => (await client.session.get({ path: { id }, throwOnError: true })).data);

  function show({ context, notice }: Answer): string {
    if (notice) client.tui.showToast({ body: { message: notice, variant: "info" } }).catch(() => undefined);
    return context;
  }

  // Parts are ordered by id.
  function partAfter(last: { id: string; sessionID: string; messageID: string }, text: string) {
    return { id: `${last.id}a`, sessionID: last.sessionID, messageID: last.messageID, type: "text", synthetic: true, text } as const;
  }

  return Promise.resolve<Hooks>({
    "chat.message": guarded(async ({ sessionID }, { parts }) => {
      const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : []));
      const last = parts.at(-1);
      if (!last || typed.length === 0) return;
      const context = show(await sessions.prompted(sessionID, typed.join("\n")));
      if (context) parts.push({ ...partAfter(last, context), ignored: true });
    }),
    "experimental.chat.messages.transform": guarded(async (_input, { messages }) => {
      // The request for a title is about to take its messages from this list. It goes first, and keeps the originals.
      await setImmediate();
      for (const [at, message] of messages.entries()) messages[at] = { ...message, parts: message.parts.map(enabledIfOurs) };
      const parts = messages.findLast(({ info }) => info.role === "user")?.parts;
      const last = parts?.at(-1);
      if (!parts || !last) return;
      const context = await sessions.unstored(last.sessionID);
      if (context) parts.push(partAfter(last, context));
    }),
    "tool.execute.after": guarded(async (call, result) => {
      if (!exitedBadly(result.metadata)) return;
      const fix = show(await sessions.failed(call.sessionID, call.tool, call.args, result.output));
      if (fix) result.output += `\n${fix}`;
    }),
    event: guarded(async ({ event }) => {
      if (event.type === "session.compacted") await sessions.compacted(event.properties.sessionID);
    }),
    dispose: () => sessions.end(),
  });
}

/** OpenCode 2 has no hidden parts, so the context is stored in the prompt's metadata, and added to each request from there. */
async function setup(ctx: Plugin.Context): Promise<Plugin.Cleanup> {
  const sessions = new Sessions(async (sessionID) => {
    const { location, parentID } = await ctx.session.get({ sessionID });
    return { directory: location.directory, parentID };
  });
  await ctx.session.hook("prompt", guarded(async (event) => {
    const { context } = await sessions.prompted(event.sessionID, event.prompt.text);
    if (context) event.metadata = { ...event.metadata, aforesaid: context };
  }));
  const addContext = guarded(async ({ sessionID, messages }: SessionRequest) => {
    const unstored = await sessions.unstored(sessionID);
    const last = messages.findLast(({ role }) => role === "user");
    for (const message of messages) {
      for (const text of [message.metadata?.aforesaid, message === last && unstored]) {
        if (text && typeof text === "string") (message.content as unknown[]).push({ type: "text", text: `\n${text}` });
      }
    }
  });
  // Each kind of request must have the same messages, or it misses the provider's cache.
  for (const kind of ["context", "generate", "compaction"] as const) await ctx.session.hook(kind, addContext);
  await ctx.session.hook("compaction", guarded((event) => sessions.compacted(event.sessionID)));
  await ctx.tool.hook("execute.after", guarded(async (call) => {
    if (call.status !== "completed" || !exitedBadly(call.result.metadata)) return;
    const { content = [] } = call.result;
    const parts = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
    const fix = await sessions.failed(call.sessionID, call.tool, call.input, parts);
    if (fix.context) call.result = { ...call.result, content: [...parts, { type: "text", text: fix.context }] };
  }));
  return () => sessions.end();
}

export default { id: "aforesaid", server, setup };
