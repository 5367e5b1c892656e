/** @import { Child } from '../core/dom.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { listProjects } from '../core/projects.js';
import { refreshView } from '../core/router.js';
import { toast } from '../core/status.js';
import { dialog } from './dialog.js';
import { projectChoices, select, wordChoices } from './filters.js';
import { failure, loading } from './states.js';

const NOTE_KINDS = ['fact', 'decision', 'snippet', 'quote', 'diary', 'rule'];

/** Unsaved text, by the id of the note that it revises. Esc is easily pressed. @type {Map<string, string>} */
const drafts = new Map();

/** @param {Hit} hit @returns {Child} */
export function reviseButton(hit) {
  return hit.note && !hit.note.superseded_by && button('Revise', () => writeNote(hit.id), { class: 'quiet' });
}

/**
 * @param {string} [supersedes] the id of a note that the new one retires
 * @param {string} [projectID] the project to offer first, in place of the one last used
 * @param {string} [firstKind] the kind to offer first
 * @returns {Promise<void>}
 */
export async function writeNote(supersedes = '', projectID = '', firstKind = 'fact') {
  const form = h('form', { class: 'stack' }, loading());
  const box = dialog(supersedes ? 'Revise a note' : 'New note', form);
  const loaded = await Promise.all([listProjects(), supersedes ? call('memory/get', { id: supersedes }) : undefined])
    .catch((/** @type {unknown} */ error) => { fill(form, failure(error)); });
  if (!loaded) return;
  const [projects, old] = loaded;
  const suggested = projects.find((project) => (old ? project.name === old.project : !projectID || project.id === projectID));
  const text = h('textarea', { 'aria-label': 'Text', 'rows': '6', 'required': true, 'spellcheck': 'false', 'placeholder': 'Something that your agents should know' });
  text.value = drafts.get(supersedes) ?? old?.text ?? '';
  const kind = select('kind', 'Kind', wordChoices(NOTE_KINDS), old?.note?.kind ?? firstKind);
  const project = select('cwd', 'Project', [['', 'No project'], ...projectChoices(projects, 'root')], [old?.cwd, suggested?.root].find(Boolean) ?? '');
  const save = h('button', { class: 'primary', title: 'Ctrl+Enter' }, 'Save');
  const problem = h('div');

  /** @returns {Promise<void>} */
  async function submit() {
    save.disabled = true;
    try {
      await call('memory/remember', { text: text.value, kind: kind.value, cwd: project.value, supersedes });
      drafts.delete(supersedes);
      box.close();
      toast('Note saved.');
      await refreshView();
    } catch (error) {
      save.disabled = false;
      fill(problem, failure(error));
    }
  }
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    if (!save.disabled) void submit();
  });
  text.addEventListener('input', () => drafts.set(supersedes, text.value));
  text.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  fill(form,
    text,
    supersedes && h('p', { class: 'muted' }, 'The old note stays searchable, but is never given to an agent again.'),
    problem,
    h('div', { class: 'buttons' }, kind, project, h('span', { class: 'spacer' }), button('Cancel', () => { box.close(); }), save),
  );
  text.focus();
}
