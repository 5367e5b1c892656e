/** @import { Child } from '../core/dom.js' */
/** @import { Session } from 'aforesaid/rpc' */
import { button, h } from '../core/dom.js';
import { count, when } from '../core/format.js';
import { link } from '../core/router.js';
import { copy } from '../core/status.js';
import { agentName, meta, projectName } from './hit.js';

/** @param {Session} session @param {...Child} more @returns {HTMLElement} */
export function sessionFacts(session, ...more) {
  return meta(
    agentName(session.agent), session.teammate ? `from ${session.teammate}` : session.machine && `on ${session.machine}`,
    projectName(session), session.branch && h('span', { class: 'branch', title: session.branch }, session.branch),
    when(session.updated), count(session.exchanges, 'exchange'), ...more,
    session.source_missing && h('span', { class: 'tag', title: 'The agent has deleted its transcript' }, 'only copy'),
  );
}

/** @param {string} address @returns {string} */
export function pullRequestName(address) {
  return `PR #${address.split('/').at(-1) ?? ''}`;
}

/** @param {Session} session @returns {Child} */
export function resumeButton({ resume }) {
  return resume && button('Copy resume command', () => copy(resume.line, 'the command that resumes it'), { 'class': 'quiet', 'title': resume.line, 'aria-keyshortcuts': 'r' });
}

/** @param {Session} session @returns {HTMLElement} where it ran, what it made, and how to carry on */
export function sessionDetails(session) {
  const { resume, branch, machine, commits = [], pull_requests = [] } = session;
  /** @type {(name: string, ...content: (Child | Child[])[]) => HTMLElement[]} */
  const entry = (name, ...content) => [h('dt', {}, name), h('dd', {}, ...content)];
  const scope = { project: session.project_id };
  return h('dl', { class: 'details' },
    entry('Began', when(session.started, 'exact')),
    branch && entry('Branch', h('a', { href: link('sessions', { ...scope, branch }), title: 'Show its sessions' }, branch)),
    resume ? entry('Resume', h('code', {}, resume.line)) : entry('Resume', machine ? `It ran on ${machine}, and only that machine has its transcript.` : 'Its agent cannot reopen it.'),
    commits.length > 0 && entry('Commits', commits.map(({ hash, subject }) =>
      h('p', { dir: 'auto' }, h('a', { class: 'id', href: link('search', { ...scope, commit: hash }), title: 'Show the work that led to it' }, hash), ` ${subject}`))),
    pull_requests.length > 0 && entry('Pull requests', pull_requests.map((address) =>
      h('p', {}, h('a', { href: link('search', { ...scope, pull_request: address }), title: 'Show the work that led to it' }, pullRequestName(address)), ` ${address}`))),
  );
}
