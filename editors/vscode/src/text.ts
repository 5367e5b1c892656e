// Whatever the daemon sends passes through here on its way to the screen.

import { stripVTControlCharacters } from "node:util";
import type { Hit } from "aforesaid/rpc";

const invisible = "\u2060";

/**
 * Returns text that no part of VS Code acts on. Labels draw `$(name)` as an icon, and
 * notifications turn `[label](command:…)` into a link, so an invisible character goes before each "(".
 */
export function inert(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "")
    .replace(/([$\]])\(/g, `$1${invisible}(`);
}

/** Returns `inert(text)` on one line, of at most `max` characters. */
export function line(text: string, max = 300): string {
  const characters = Array.from(inert(text).replace(/\s+/g, " ").trim());
  return characters.length > max ? `${characters.slice(0, max - 1).join("")}…` : characters.join("");
}

export function messageOf(error: unknown): string {
  return line(error instanceof Error ? error.message : String(error), 600);
}

export function titleOf(hit: Hit): string {
  return line(hit.title) || line(hit.snippet) || hit.id;
}

/** Returns what the snippet adds to the title, from just before its first match, since a row shows only its start. */
export function excerpt(hit: Hit): string {
  const lead = 30;
  const bytes = Buffer.from(hit.snippet);
  const [title, snippet] = [line(hit.title), line(hit.snippet, Infinity)];
  const repeated = title && snippet.startsWith(title) ? title.length : 0;
  const match = hit.highlights?.map(({ start }) => line(bytes.subarray(0, start).toString(), Infinity).length).find((at) => at >= repeated) ?? 0;
  const space = snippet.indexOf(" ", match - lead);
  if (match - repeated > 2 * lead && space >= 0 && space <= match) {
    return `…${snippet.slice(space + 1)}`;
  }
  return snippet.slice(repeated).replace(/^[\s→]+/, "") || snippet;
}

/** Says who wrote a memory: an agent, or else what kind of thing it is. Marks what is not current work. */
export function origin(hit: Hit): string {
  const kind = hit.note ? `${hit.note.superseded_by ? "superseded " : ""}${hit.note.kind}` : hit.kind;
  const who = line(hit.kind === "exchange" ? hit.agent : [hit.agent, kind].join(" "));
  return dotted(who, hit.teammate ? `from ${line(hit.teammate)}` : "", hit.undone ? "undone" : "", hit.imported ? "imported" : "", hit.muted ? "muted" : "");
}

export function age(time: string, now = new Date()): string {
  const then = new Date(time);
  const minutes = Math.floor((now.getTime() - then.getTime()) / 60_000);
  if (!(then.getTime() > 0)) {
    return "";
  } else if (minutes < 1) {
    return "just now";
  } else if (minutes < 60) {
    return `${minutes} min ago`;
  } else if (minutes < 24 * 60) {
    return `${Math.floor(minutes / 60)} h ago`;
  } else if (minutes < 14 * 24 * 60) {
    return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
  }
  return day(time, now);
}

export function day(time: string, now = new Date()): string {
  const then = new Date(time);
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1);
  if (!(then.getTime() > 0)) {
    return "Undated";
  } else if (then.toDateString() === now.toDateString()) {
    return "Today";
  } else if (then.toDateString() === yesterday.toDateString()) {
    return "Yesterday";
  }
  return then.toLocaleDateString(undefined, { day: "numeric", month: "short", year: then.getFullYear() === now.getFullYear() ? undefined : "numeric" });
}

export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

export function dotted(...parts: string[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** Returns a note that quotes code, in a fence that the code cannot close. */
export function quotation(remark: string, source: string, language: string, code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  const quoted = `${fence}${language}\n${code.replace(/\r\n/g, "\n").trimEnd()}\n${fence}`;
  return [remark.trim(), `From ${source}:`, quoted].filter(Boolean).join("\n\n");
}
