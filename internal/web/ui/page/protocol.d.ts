// What the page uses of the daemon's protocol. The Go package rpc defines it.

export interface Span { start: number; end: number }

export interface Hit {
  id: string;
  kind: string;
  agent: string;
  session_id: string;
  project: string;
  time: string;
  snippet: string;
  title: string;
  note?: { kind: string; supersedes?: string; superseded_by?: string };
  path?: string;
  highlights?: Span[];
}

export interface Part { role: string; text: string; tool?: string; input?: string; outcome?: string }

export interface Memory extends Hit { text: string; branch?: string; cwd?: string; parts: Part[] }

export interface Save { reason: string; checkpoint: string }

export interface Session {
  agent: string;
  session_id: string;
  project: string;
  exchanges: number;
  started: string;
  updated: string;
  title: string;
  source_missing: boolean;
  saves: Save[];
}

export interface Project { id: string; name: string; root: string }

export interface Given extends Hit { confidence: number; shared?: string[] }

/** How a prompt was matched. `fallback` says why a set embedder was not used. */
export interface Matching { mode: string; fallback?: string }

export interface Served extends Matching {
  time: string;
  agent: string;
  session_id: string;
  project: string;
  outcome: string;
  tokens: number;
  ms: number;
  given: Given[];
  exchange?: Hit;
}

export interface Candidate extends Given { chosen: boolean; cosine?: number; signals: { name: string; value: number }[] }

export interface Explanation extends Matching {
  outcome: string;
  needed: number;
  terms: { text: string; found: number; weight: number }[];
  candidates: Candidate[];
  context: string;
}

export interface Usage {
  prompts: number;
  recalls: number;
  tokens_injected: number;
  handoffs: number;
  latency_ms: { p50: number };
}

export interface Progress { active: boolean; bytes_done: number; bytes_total: number }

export interface Status { sessions: number; exchanges: number; import: Progress; pauses: unknown[]; warnings: string[] }

export interface Activity { day: string; agent: string; exchanges: number }

export interface Target { ids?: string[]; session_id?: string; query?: string }

export interface Erasure { ids: string[]; sessions: number; sample: Hit[] }

export interface Notice { type: string; memory?: Hit; served?: Served }

/** A line of the server's /events. */
export interface LiveEvent { notice?: Notice; progress?: { kind: string; percentage: number } }

interface Paging { cursor?: string; limit?: number }

interface Paged { next_cursor?: string }

export interface Search {
  query: string;
  k?: number;
  project?: string;
  agent?: string;
  kind?: string;
  file?: string;
  since?: string;
  until?: string;
  typing?: boolean;
  cursor?: string;
}

/** Each method's parameters and result. */
export interface Methods {
  'status': [Record<string, never>, Status];
  'project/list': [Record<string, never>, { projects: Project[] }];
  'session/list': [Paging & { project?: string; agent?: string }, Paged & { sessions: Session[] }];
  'session/timeline': [
    Paging & { session_id: string; agent?: string; around?: string; latest?: boolean },
    Paged & { session: Session; memories: Memory[]; previous_cursor?: string },
  ];
  'session/activity': [{ since?: string; project?: string }, { days: Activity[] }];
  'memory/search': [Search, Paged & { hits: Hit[] }];
  'memory/get': [{ id: string }, Memory];
  'memory/remember': [{ text: string; kind?: string; cwd?: string; supersedes?: string }, { id: string }];
  'memory/forget': [Target & { confirm?: boolean }, Erasure];
  'recall/log': [Paging & { session_id?: string }, Paged & { prompts: Served[] }];
  'recall/usage': [{ since?: string }, Usage];
  'recall/explain': [{ prompt: string; cwd?: string; scope?: string; session_id?: string }, Explanation];
}
