/** @import { Notice, WorkDone } from 'aforesaid/rpc' */
import { CallError, request } from './api.js';

/** @typedef {{notice?: Notice, progress?: WorkDone}} LiveEvent a line of the server's /events */
/**
 * @typedef {object} Follower
 * @property {(error?: CallError) => void} connection
 * @property {(percentage?: number) => void} progress
 * @property {(notices: Notice[]) => Promise<unknown>} changed
 */

const REFRESH = { type: 'refresh' };
const MOST_WAITING = 100;

/** @param {number} ms @returns {Promise<void>} */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Collects notices while the page reloads for the last ones. It then waits, longer
 * after a slow reload, so that a busy agent cannot make the page overload the daemon.
 * @param {Follower['changed']} changed
 * @returns {(notice: Notice) => void}
 */
function batchNotices(changed) {
  /** @type {Notice[]} */
  let waiting = [];
  let working = false;
  /** @returns {Promise<void>} */
  async function work() {
    working = true;
    while (waiting.length > 0) {
      const began = performance.now();
      await changed(waiting.splice(0)).catch(reportError);
      await sleep(Math.min(5000, 400 + 4 * (performance.now() - began)));
    }
    working = false;
  }
  return (notice) => {
    waiting = waiting.length < MOST_WAITING ? [...waiting, notice] : [REFRESH];
    if (!working) void work();
  };
}

/** @param {AbortSignal} signal @returns {AsyncGenerator<LiveEvent>} */
async function* events(signal) {
  const reader = (await request('/events', { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield /** @type {LiveEvent} */ (JSON.parse(line));
  }
}

/**
 * Keeps a subscription while the tab is visible. A hidden tab gives up its
 * connection, since a browser allows a host only six.
 * @param {Follower} follower
 * @returns {Promise<never>}
 */
export async function follow(follower) {
  const notify = batchNotices(follower.changed);
  for (let failures = 0; ;) {
    const round = new AbortController();
    const interrupted = new Promise((resolve) => {
      document.addEventListener('visibilitychange', resolve, { signal: round.signal });
    }).then(() => { round.abort(); });
    if (document.hidden) {
      await interrupted;
      continue;
    }
    try {
      for await (const { notice, progress } of events(round.signal)) {
        failures = 0;
        if (progress) {
          follower.progress(progress.kind === 'end' ? undefined : progress.percentage);
          continue;
        }
        if (!notice) follower.connection();
        notify(notice ?? REFRESH); // the first line: anything may have been missed
      }
    } catch (error) {
      if (error instanceof CallError) follower.connection(error);
    }
    await Promise.race([interrupted, sleep(Math.min(3000, 200 * 2 ** failures))]);
    failures++;
    round.abort();
  }
}
