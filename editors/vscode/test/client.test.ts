import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Notice, WorkDone } from "aforesaid/rpc";
import { CancellationTokenSource } from "vscode-jsonrpc/node";
import { Client, hasCode, notFoundCode } from "../src/client";
import { Latest } from "../src/pacing";
import { MissingProgram, resumeCommand } from "../src/program";
import { summarize } from "../src/summary";
import { excerpt, quotation } from "../src/text";
import { eventually, program, World } from "./world";

test("starts the daemon, finds an unfinished word and opens the memory", async (t) => {
  const world = new World(t);
  world.say("Which database?", `${"Café 池 chatter. ".repeat(6)}We chose postgres for its advisory locks.`);
  world.say("Fix the footer", "Done.");
  await world.client.request("ingest/sync", {});

  const { hits } = await world.client.request("memory/search", { query: "advis", typing: true, cwd: world.project, scope: "project" });
  assert.deepEqual(hits.map(({ title, project, agent }) => [title, project, agent]), [["Which database?", "ledger", "claude"]]);
  const [hit] = hits;
  assert.ok(hit);
  assert.match(excerpt(hit), /^….{10,32}advisory/u);
  assert.match((await world.client.request("memory/get", { id: hit.id, markdown: true })).markdown ?? "", /advisory locks/);

  const latest = await world.client.request("memory/search", { query: "", since: new Date(0).toISOString() });
  assert.deepEqual(latest.hits.map(({ title }) => title), ["Fix the footer", "Which database?"]);
});

test("the command for a terminal resumes the session of a hit, in the chosen home", async (t) => {
  const world = new World(t);
  world.say("Which database?", "Postgres.");
  await world.client.request("ingest/sync", {});
  const [hit] = (await world.client.request("memory/search", { query: "postgres" })).hits;
  assert.ok(hit);

  const { program, args, cwd, env } = resumeCommand({ ...world.settings, home: "~/.aforesaid" }, hit.id);
  const printed = execFileSync(program, args.flatMap((arg) => (arg === "open" ? [arg, "--print"] : [arg])), { cwd, env, encoding: "utf8" });
  assert.equal(printed, `cd ${world.project} && claude --resume ${hit.session_id}\n`);
});

test("pages through a file's history", async (t) => {
  const world = new World(t);
  ["one", "two", "three"].forEach((prompt) => world.say(prompt, "Done."));
  world.say("elsewhere", "Done.", "other.go");
  await world.client.request("ingest/sync", {});

  const params = { path: join(world.project, "main.go"), limit: 2 };
  const first = await world.client.request("memory/file", params);
  const second = await world.client.request("memory/file", { ...params, cursor: first.next_cursor });
  assert.deepEqual([...first.hits, ...second.hits].map(({ title }) => title), ["three", "two", "one"]);
  assert.equal(second.next_cursor, undefined);
});

test("remembers a selection whole, and forgets it", async (t) => {
  const { client, project } = new World(t);
  const text = quotation("Keep the jitter.", "retry.md:1-3", "markdown", "```go\r\nsleep(jitter)\r\n```\r\n");
  const { id, path } = await client.request("memory/remember", { text, kind: "snippet", cwd: project });
  assert.ok(readFileSync(path, "utf8").includes("From retry.md:1-3:\n\n````markdown\n```go\nsleep(jitter)\n```\n````"));

  await client.request("memory/forget", { ids: [id], confirm: true });
  await assert.rejects(client.request("memory/get", { id, markdown: true }), (error) => hasCode(error, notFoundCode));
});

test("the status item tells of a pause made elsewhere, and of warnings", async (t) => {
  const world = new World(t);
  const { client } = world;
  const text = async (): Promise<string> =>
    summarize({ status: await client.request("status", {}), project: await client.request("project/show", { dir: world.project }), state: client.state }).text;
  assert.equal(await text(), "$(comment-discussion) aforesaid");

  let told = false;
  client.onNotice(() => (told = true));
  world.run("pause");
  await eventually("the pause is told", () => told);
  assert.equal(await text(), "$(debug-pause) aforesaid: paused");

  await client.request("capture/resume", { all: true });
  writeFileSync(join(world.user, ".aforesaid", "config.toml"), "save_interval = [");
  await client.request("ingest/sync", {});
  assert.equal(await text(), "$(warning) aforesaid: 1 warning");
});

test("hears of imports, and of new memories after a crash too", async (t) => {
  const world = new World(t);
  const notices: Notice[] = [];
  const reports: WorkDone[] = [];
  world.client.onNotice((notice) => notices.push(notice));
  world.client.onProgress((report) => reports.push(report));
  const heard = (title: string) => () => notices.some(({ memory }) => memory?.title === title);

  await world.client.request("ingest/sync", {});
  world.say("Before the crash", "Yes.");
  await eventually("the first memory is told", heard("Before the crash"));

  const states: string[] = [];
  world.client.onState(({ kind }) => states.push(kind));
  process.kill(world.daemonPid(), "SIGKILL");
  await eventually("it has reconnected", () => states.at(-1) === "ready");
  assert.equal(states[0], "offline");
  world.say("After the crash", "Yes.");
  await eventually("the second memory is told", heard("After the crash"));

  world.flood();
  await eventually("an import has begun and ended", () => reports[0]?.kind === "begin" && reports.at(-1)?.kind === "end");
});

test("leaves a stopped daemon stopped, until the user or anything else starts it", async (t) => {
  const world = new World(t);
  const { client } = world;
  await client.request("ingest/sync", {});
  world.run("service", "stop");
  await eventually("it is offline", () => client.state.kind === "offline");
  const before = world.attempts;
  await eventually("several retries have ended", () => world.attempts > before + 3);
  assert.equal(world.daemonPid(), 0);

  world.run("service", "start");
  await eventually("it has reconnected", () => client.state.kind === "ready");

  world.run("service", "stop");
  await eventually("it is offline again", () => client.state.kind === "offline");
  assert.equal((await client.request("status", {})).pid, world.daemonPid());
});

test("a request that the daemon dies under fails, and does not hang", async (t) => {
  const world = new World(t);
  const { pid } = await world.client.request("status", {});
  process.kill(pid, "SIGSTOP");
  const doomed = world.client.request("status", {});
  process.kill(pid, "SIGKILL");
  await assert.rejects(doomed, /daemon has stopped/);
});

test("only the newest search yields hits, and the daemon is told to cancel", async (t) => {
  const world = new World(t);
  const { client } = world;
  world.say("Which database?", "Postgres.");
  await client.request("ingest/sync", {});
  const latest = new Latest();
  const pages = await Promise.all(["p", "pos", "postg"].map((query) => latest.run((token) => client.request("memory/search", { query, typing: true }, token))));
  assert.deepEqual(pages.map((page) => page?.hits.length), [undefined, undefined, 1]);

  // A search may end before its cancellation arrives. A wait for a large import does not.
  const pid = world.daemonPid();
  process.kill(pid, "SIGSTOP");
  world.flood();
  const source = new CancellationTokenSource();
  const waiting = client.request("ingest/sync", {}, source.token);
  source.cancel();
  await sleep(100);
  process.kill(pid, "SIGCONT");
  await assert.rejects(waiting, (error) => hasCode(error, -32800));
});

test("says what to do about a missing program, and finds it once it is installed", async (t) => {
  const world = new World(t);
  world.settings.env.PATH = "";
  await assert.rejects(world.client.request("status", {}), (error) => error instanceof MissingProgram && error.message.includes("aforesaid install"));
  assert.equal(summarize({ state: world.client.state }).text, "$(warning) aforesaid: not found");

  const installed = join(world.user, ".local", "bin", "aforesaid");
  mkdirSync(dirname(installed), { recursive: true });
  symlinkSync(program, installed);
  world.run("service", "start");
  await eventually("it has connected", () => world.client.state.kind === "ready");
});

test("waits longer after each failure", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  let now = 0;
  const attempts: number[] = [];
  const client = new Client(() => (attempts.push(now), { path: "/nowhere/aforesaid", home: "", env: {} }), { firstMs: 1, longestMs: 8 });
  await client.restart();
  while (now++ < 24) {
    t.mock.timers.tick(1);
  }
  await client.dispose();
  assert.deepEqual(attempts, [0, 1, 3, 7, 15, 23]);
});

test("passes on why the program cannot serve", async (t) => {
  const world = new World(t);
  writeFileSync(join(world.user, "a file"), "");
  world.settings.home = "~/a file/home";
  await assert.rejects(world.client.request("status", {}), /not a directory/);
  assert.equal(world.client.state.kind, "offline");

  world.settings.path = "/bin/echo";
  await world.client.restart();
  assert.deepEqual(world.client.state, { kind: "offline", reason: "The aforesaid program ended without an answer." });
});

test("takes the path and home as people write them, and never from the current folder", async (t) => {
  const world = new World(t);
  symlinkSync(dirname(program), join(world.user, "my tools"));
  Object.assign(world.settings, { path: ' "~/my tools" ', home: ".aforesaid/" });
  await world.client.request("status", {});
  assert.ok(existsSync(join(world.user, ".aforesaid", "memory.db")));

  const before = process.cwd();
  process.chdir(dirname(program));
  t.after(() => process.chdir(before));
  world.settings.env.PATH = ":.";
  for (const path of ["", "aforesaid", "./aforesaid"]) {
    world.settings.path = path;
    await world.client.restart();
    assert.equal(world.client.state.kind, "missing", path);
  }
});
