import assert from "node:assert/strict";
import { test } from "node:test";
import type { Hit } from "aforesaid/rpc";
import manifest from "../package.json";
import { summarize } from "../src/summary";
import { age, excerpt, inert, line, messageOf, origin, titleOf } from "../src/text";

const hostile = "\x1b[31m$(alert) $\x00(bug) [run](command:workbench.action.quit) \x1b]8;;file:///\x07x\u202e\x9b2J\r";
const hit: Hit = { id: "a1", kind: "exchange", agent: "claude", session_id: "", message_id: "", score: 0, project: "ledger", time: "", title: "", snippet: "" };

test("nothing that reaches the screen holds an icon, a link or a control", () => {
  const bad: Hit = { ...hit, title: hostile, snippet: `so ${hostile}`, agent: hostile };
  const status = { version: "", sessions: 0, exchanges: 0, warnings: [hostile], pauses: [] };
  const shown = [
    inert(hostile),
    titleOf(bad),
    excerpt(bad),
    origin(bad),
    messageOf(new Error(hostile)),
    summarize({ state: { kind: "ready" }, status }).details.join(" "),
    summarize({ state: { kind: "offline", reason: hostile } }).details.join(" "),
  ];
  for (const text of shown) {
    assert.doesNotMatch(text, /\$\(|\]\(|[\p{Cc}\u202e]/u);
    assert.ok(text.replaceAll("\u2060", "").includes("$(alert) $(bug) [run](command:workbench.action.quit) x"), text);
  }
});

test("a line is cut between characters", () => {
  assert.equal(line("😀😀\n😀😀", 4), "😀😀 …");
});

test("an excerpt starts near a late match, which is counted in bytes", () => {
  const before = "池池池 ".repeat(30);
  const start = Buffer.byteLength(before);
  assert.equal(excerpt({ ...hit, snippet: `${before}needle`, highlights: [{ start, end: start + 6 }] }), `…${"池池池 ".repeat(7)}needle`);
  assert.equal(excerpt({ ...hit, title: "Why?", snippet: "Why? Because.", highlights: [{ start: 0, end: 3 }] }), "Because.");
});

test("ages", () => {
  const now = new Date("2025-03-14T12:00:00Z");
  const times = ["2025-03-14T12:05:00Z", "2025-03-14T11:01:00Z", "2025-03-14T12:00:00+02:00", "2025-03-13T11:00:00Z", "0001-01-01T00:00:00Z"];
  assert.deepEqual(times.map((time) => age(time, now)), ["just now", "59 min ago", "2 h ago", "1 day ago", ""]);
});

test("a workspace cannot choose the program or the home", () => {
  const { properties } = manifest.contributes.configuration;
  assert.deepEqual([properties["aforesaid.path"].scope, properties["aforesaid.home"].scope], ["machine", "machine"]);
});

test("an exchange that is not current work says so", () => {
  const hits = [hit, { ...hit, undone: true }, { ...hit, imported: true }, { ...hit, muted: true }];
  assert.deepEqual(hits.map(origin), ["claude", "claude · undone", "claude · imported", "claude · muted"]);
});
