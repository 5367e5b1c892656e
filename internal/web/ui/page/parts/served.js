/** @import { Child } from '../core/dom.js' */
/** @import { Given, Served } from 'aforesaid/rpc' */
import { h } from '../core/dom.js';
import { count, percent } from '../core/format.js';
import { hitFacts, hitLink } from './hit.js';
import { muteButton } from './mute.js';
import { headline } from './snippet.js';

/** @type {Record<string, string>} */
const SILENCE_REASONS = {
  no_match: 'nothing relevant enough',
  routine: 'a routine prompt',
  plan: 'an approved plan, which has what it needs',
  repeated: 'already in the session’s context',
  no_history: 'no history in this project',
  late: 'the hook had given up',
  not_a_prompt: 'not something a person typed',
};

/** @param {string} outcome @returns {string} */
export function silenceReason(outcome) {
  return SILENCE_REASONS[outcome] ?? outcome;
}

/** @param {Served} served @returns {string} */
export function outcomeText({ outcome, given, tokens }) {
  if (outcome === 'handoff') return `Given a handoff, ${count(tokens, 'token')}`;
  return given.length > 0 ? `Given ${count(given.length, 'memory')}, ${count(tokens, 'token')}` : `Silent: ${silenceReason(outcome)}`;
}

/** @param {Pick<Served, 'mode' | 'fallback'>} matching @returns {string} nothing, for those who use no embedder */
export function matchedBy({ mode, fallback }) {
  if (fallback) return `by words alone: ${fallback}`;
  return mode === 'hybrid' ? 'by words and meaning' : '';
}

/** @param {Given} given @param {...Child} more @returns {HTMLElement} a memory that recall judged */
export function givenCard(given, ...more) {
  return card(given, undefined, more);
}

/** @param {Given} given @param {Child} action @param {Child[]} more @returns {HTMLElement} */
function card(given, action, more) {
  const confidence = h('span', { class: 'confidence', title: 'How likely it is to help' }, percent(given.confidence));
  if (!given.kind) return h('div', { class: 'given' }, confidence, h('p', { class: 'muted' }, `Memory ${given.id} is no longer stored.`));
  const { title, rest } = headline(given);
  const shared = given.shared ?? [];
  return h('div', { class: 'given' }, confidence, h('div', {},
    h('a', { class: 'title', href: hitLink(given), dir: 'auto' }, title),
    rest.some(Boolean) && h('p', { class: 'snippet', dir: 'auto' }, rest),
    h('div', { class: 'row-foot' },
      hitFacts(given, shared.length > 0 && h('span', { class: 'shared' }, `shares ${shared.slice(0, 8).join(', ')}`)), action),
    more,
  ));
}

/** @param {Given} given @returns {Child} */
export function givenBecause({ reason }) {
  return reason && h('p', { class: 'muted' }, `Given because ${reason}.`);
}

/** @param {Served} served @returns {HTMLElement[]} */
export function givenCards(served) {
  return served.outcome === 'handoff' ? [] : served.given.map((given) => card(given, muteButton(given), [givenBecause(given)]));
}
