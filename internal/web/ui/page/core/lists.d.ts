// The server makes lists.js from the program's own tables, in internal/web/assets.go.
export const AGENTS: [name: string, title: string][];
export const KINDS: string[];
