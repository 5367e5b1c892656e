/** @import { Notice, Project } from 'aforesaid/rpc' */
import { call } from './api.js';

/** The list is kept, because the daemon counts every memory to make it. @type {Promise<Project[]> | undefined} */
let kept;
/** @type {Set<string | undefined>} */
let names = new Set();

/** @returns {Promise<Project[]>} */
export function listProjects() {
  return kept ??= call('project/list', {}).then(({ projects }) => {
    names = new Set(projects.map((project) => project.name));
    return projects;
  }, (/** @type {unknown} */ error) => {
    kept = undefined;
    throw error;
  });
}

/** Drops the list if the notices may have changed it. @param {Notice[]} notices @returns {void} */
export function reviewProjects(notices) {
  if (notices.some(({ type, memory }) => type === 'refresh' || (memory?.project && !names.has(memory.project)))) kept = undefined;
}
