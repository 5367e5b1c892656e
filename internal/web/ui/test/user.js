// A throw-away user of the real programs.
/** @import { TestContext } from 'node:test' */
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const PROGRAM = join(process.env.AFORESAID_TEST_BIN ?? 'bin', 'aforesaid');

/** @typedef {{name?: string, output?: string, [argument: string]: string | undefined}} Tool a call, of Bash by default */

export class User {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'web')));
  lastSession = '';
  lastTranscript = '';
  #env = { HOME: this.home, TMPDIR: this.home, TZ: 'UTC' };
  /** @type {(() => Promise<unknown>)[]} */
  #servers = [];

  /** @param {TestContext} t */
  constructor(t) {
    t.after(async () => {
      await this.stopServers();
      this.run('service', 'stop');
      rmSync(this.home, { recursive: true });
    });
  }

  /** @param {...string} args @returns {string} */
  run(...args) {
    return execFileSync(PROGRAM, args, { env: this.#env, cwd: this.home, encoding: 'utf8', stdio: 'pipe' });
  }

  /** Sends a prompt, as a hook would. @param {string} prompt @returns {void} */
  prompt(prompt) {
    this.hook({ event: 'prompt', session_id: randomUUID(), prompt });
  }

  /** @param {Record<string, string>} event @returns {void} */
  hook(event) {
    const params = { agent: 'claude', cwd: join(this.home, 'ledger'), ...event };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'hook/event', params });
    execFileSync(PROGRAM, ['rpc', '--stdio'], { env: this.#env, cwd: this.home, input: `Content-Length: ${String(Buffer.byteLength(body))}\r\n\r\n${body}` });
  }

  /** @param {'web' | 'demo'} command @param {...string} args @returns {Promise<string>} the link that it prints */
  async serve(command, ...args) {
    const server = spawn(PROGRAM, [command, ...args], { env: this.#env, cwd: this.home });
    const exited = once(server, 'exit');
    let stderr = '';
    server.stderr.on('data', (chunk) => { stderr += String(chunk); });
    this.#servers.push(() => {
      server.kill('SIGINT');
      return exited;
    });
    for await (const line of createInterface(server.stdout)) return line;
    await exited;
    throw new Error(`${command} printed no link: ${stderr}`);
  }

  /** Runs `web` on a terminal with a display. @returns {string} where its browser, a stand-in, notes what it was given */
  serveOnDesktop() {
    writeFileSync(join(this.home, 'xdg-open'), '#!/bin/sh\nprintf %s "$*" >"$HOME/opened"\n', { mode: 0o700 });
    const env = { ...this.#env, PROGRAM, DISPLAY: 'none', TERM: 'xterm', PATH: `${this.home}:/usr/bin:/bin` };
    const terminal = spawn('script', ['-qec', 'exec "$PROGRAM" web', '/dev/null'], { env, cwd: this.home });
    const exited = once(terminal, 'exit');
    this.#servers.push(() => {
      terminal.stdin.write('\x03');
      return exited;
    });
    return join(this.home, 'opened');
  }

  /** @returns {Promise<unknown>} */
  stopServers() {
    return Promise.all(this.#servers.splice(0).map((stop) => stop()));
  }

  /**
   * Starts a Claude Code transcript.
   * @param {string} [project]
   * @param {{began?: Date, branch?: string}} [options]
   * @returns {(prompt: string, reply: string, tool?: Tool) => void} adds an exchange
   */
  session(project = 'ledger', { began = new Date(Date.now() - 60_000), branch } = {}) {
    const sessionId = randomUUID();
    const folder = join(this.home, '.claude', 'projects', 'all');
    mkdirSync(folder, { recursive: true });
    const transcript = join(folder, `${sessionId}.jsonl`);
    [this.lastSession, this.lastTranscript] = [sessionId, transcript];
    let clock = began.getTime();
    /** @type {(role: string, block: object) => string} */
    const line = (role, block) => `${JSON.stringify({
      type: role, uuid: randomUUID(), sessionId, cwd: join(this.home, project), gitBranch: branch, timestamp: new Date(clock += 10),
      message: { id: randomUUID(), role, content: [block] },
    })}\n`;
    return (prompt, reply, tool) => {
      const id = randomUUID();
      const { output, name = 'Bash', ...input } = tool ?? {};
      appendFileSync(transcript, [
        line('user', { type: 'text', text: prompt }),
        tool && line('assistant', { type: 'tool_use', id, name, input }),
        tool && line('user', { type: 'tool_result', tool_use_id: id, content: output }),
        line('assistant', { type: 'text', text: reply }),
      ].join(''));
    };
  }
}
