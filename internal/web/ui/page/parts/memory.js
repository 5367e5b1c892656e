/** @import { Child } from '../core/dom.js' */
/** @import { Memory, Part } from 'aforesaid/rpc' */
import { button, fill, h } from '../core/dom.js';
import { capital, count, when } from '../core/format.js';
import { copy } from '../core/status.js';
import { forgetButton } from './forget.js';
import { agentName, kindTags, meta } from './hit.js';
import { markdown } from './markdown.js';
import { muteButton } from './mute.js';

/** Characters that are shown before "Show all". */
const SHOWN = { prompt: 1500, other: 10_000, sought: 100_000 };

/** @param {Part} part @param {boolean} sought @returns {HTMLElement} */
function message({ role, text }, sought) {
  const typed = role === 'prompt';
  const limit = sought ? SHOWN.sought : SHOWN[typed ? 'prompt' : 'other'];
  const element = h('div', { class: typed ? 'prose prompt' : 'prose', tabindex: '-1' });
  if (text.length < 1.2 * limit) {
    fill(element, markdown(text, typed));
  } else {
    fill(element, markdown(`${text.slice(0, limit)}…`, typed), button(`Show all ${count(text.length, 'character')}`, () => {
      fill(element, markdown(text, typed));
      element.focus({ preventScroll: true });
    }));
  }
  return element;
}

/** @param {Part} part @returns {Part} a checkpoint's text, with the label of each line in bold */
function labelled(part) {
  return { ...part, text: part.text.replace(/^[A-Z][a-z ]{2,20}:(?= |$)/gm, '**$&**') };
}

/** @param {Part} part @param {Memory} memory @returns {string} its input, with paths that start at the project */
function shortInput({ input = '' }, { cwd }) {
  return cwd ? input.replaceAll(`${cwd}/`, '').replaceAll(`${cwd}\\`, '') : input;
}

/** The endings of a call that are pointed out, each with its class. */
const ENDINGS = { 'failed': 'failed', 'refused': 'warn', 'outcome unknown': 'warn' };

/** @param {Part} part @returns {string} */
function ending({ refused, outcome = 'outcome unknown' }) {
  return refused ? 'refused' : outcome;
}

/** @param {Part[]} parts @param {boolean} counted @returns {Child[]} a mark for each way in which they did not succeed */
function endings(parts, counted) {
  return Object.entries(ENDINGS).map(([name, style]) => {
    const { length } = parts.filter((part) => ending(part) === name);
    return length > 0 && h('span', { class: style }, counted ? `${String(length)} ${name.replace('outcome ', '')}` : name);
  });
}

/** @param {Part[]} parts @param {Memory} memory @returns {HTMLElement} */
function toolCalls(parts, memory) {
  return h('details', { class: 'tools', open: memory.kind === 'observation' },
    h('summary', {},
      h('span', {}, count(parts.length, 'tool call')),
      endings(parts, true),
      h('span', { class: 'gist' }, [...new Set(parts.map((part) => shortInput(part, memory).slice(0, 80) || part.tool))].slice(0, 6).join('  ·  '))),
    parts.map((part) => h('div', { class: 'tool' },
      h('p', {}, h('span', { class: 'tag' }, part.tool), endings([part], false),
        h('code', {}, shortInput(part, memory), part.input_cut && h('span', { class: 'cut' }, ' … (the rest is not kept)'))),
      part.text.trim() && (part.kind === 'diff' ? diff(part.text) : h('pre', {}, part.text.trimEnd())),
      part.text_cut && h('p', { class: 'cut' }, `${part.outcome === 'failed' ? 'The middle' : 'The rest'} is not kept: a call is stored up to 2 KB.`))),
  );
}

/** @param {string} text @returns {HTMLElement} */
function diff(text) {
  return h('pre', { class: 'diff' }, text.trimEnd().replace(/^@@\n/, '').split('\n').map((line) =>
    h(line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span', {}, `${line === '@@' ? '⋯' : line}\n`)));
}

/** @param {Memory} memory @param {boolean} sought @param {Child} recalled @returns {Child[]} */
function steps(memory, sought, recalled) {
  /** @type {(Part | Part[])[]} */
  const runs = [];
  for (const part of memory.parts) {
    const last = runs.at(-1);
    if (part.role === 'tool' && Array.isArray(last)) last.push(part);
    else runs.push(part.role === 'tool' ? [part] : part);
  }
  /** @type {Child[]} */
  const shown = runs.map((run) => (Array.isArray(run) ? toolCalls(run, memory) : message(memory.kind === 'checkpoint' ? labelled(run) : run, sought)));
  return shown.toSpliced(memory.parts[0]?.role === 'prompt' ? 1 : 0, 0, recalled);
}

/**
 * A whole memory.
 * @param {Memory} memory
 * @param {{sought?: boolean, recalled?: Child, remark?: string, actions?: Child[]}} options
 * @returns {HTMLElement}
 */
export function memoryCard(memory, { sought = false, recalled, remark, actions = [] }) {
  const attributes = { 'data-item': true, 'data-id': memory.id, 'data-kind': memory.kind, 'tabindex': '-1', 'aria-label': capital(memory.kind) };
  return h('article', { class: sought ? 'memory sought' : 'memory', ...attributes },
    h('div', { class: 'row-foot' },
      meta(...kindTags(memory), memory.kind === 'note' && agentName(memory.agent), remark, when(memory.time, 'exact'), memory.branch && `on ${memory.branch}`),
      h('div', { class: 'actions' },
        button(memory.id, () => copy(memory.id, memory.id), { class: 'quiet id', title: 'Copy this memory’s id' }),
        actions, muteButton(memory), forgetButton({ ids: [memory.id] }))),
    steps(memory, sought, recalled),
  );
}
