// The part of the daemon's protocol that the extension uses. The Go types in rpc/ define it.

import { NotificationType, ProgressType, RequestType } from "vscode-jsonrpc/node";

export type Empty = Record<string, never>;

export interface Hit {
  id: string;
  kind: string;
  agent: string;
  project: string;
  time: string;
  title: string;
  snippet: string;
  /** Ranges of UTF-8 bytes in the snippet. */
  highlights?: { start: number; end: number }[];
  note?: { kind: string; superseded_by?: string };
}

export interface Page {
  hits: Hit[];
  next_cursor?: string;
}

export interface SearchParams {
  query: string;
  k?: number;
  cwd?: string;
  scope?: "all" | "project";
  since?: string;
  typing?: boolean;
  cursor?: string;
}

export interface Status {
  version: string;
  pid: number;
  sessions: number;
  exchanges: number;
  warnings: string[];
  pauses: { project?: string; session_id?: string }[];
}

export interface Place {
  project: { name: string };
  capture: "on" | "paused" | "disabled" | "excluded" | "held";
  reason?: string;
}

export interface Notice {
  type: "memory" | "checkpoint" | "injection" | "refresh";
  memory?: Hit;
}

export interface WorkDone {
  kind: "begin" | "report" | "end";
  message?: string;
  percentage: number;
}

export type Method<P, R> = RequestType<P, R, unknown>;

function method<P, R>(name: string): Method<P, R> {
  return new RequestType(name);
}

export const methods = {
  status: method<Empty, Status>("status"),
  shutdown: method<Empty, Empty>("shutdown"),
  subscribe: method<Empty, Empty>("memory/subscribe"),
  search: method<SearchParams, Page>("memory/search"),
  byFile: method<{ path: string; limit?: number; cursor?: string }, Page>("memory/file"),
  get: method<{ id: string; markdown: true }, Hit & { markdown: string }>("memory/get"),
  remember: method<{ text: string; cwd?: string; kind?: "snippet" | "fact" }, { id: string; path: string }>("memory/remember"),
  forget: method<{ ids: string[]; confirm: true }, unknown>("memory/forget"),
  place: method<{ dir: string }, Place>("project/show"),
  pause: method<Empty, unknown>("capture/pause"),
  resume: method<{ all: true }, unknown>("capture/resume"),
};

export const notice = new NotificationType<Notice>("memory/notice");
export const progress = new ProgressType<WorkDone>();
export const importToken = "import";

export const errorCodes = { methodNotFound: -32601, notFound: -32012 };
