/** @import { Notice, Project } from 'aforesaid/rpc' */
import { call } from './api.js';

/** The list is cached, because the daemon counts every memory to make it. @type {Promise<Project[]> | undefined} */
let cached;
/** @type {Set<string | undefined>} */
let names = new Set();

/** @returns {Promise<Project[]>} */
export function listProjects() {
  cached ??= call('project/list', {}).then(({ projects }) => {
    names = new Set(projects.map((project) => project.name));
    return projects;
  }, (/** @type {unknown} */ error) => {
    cached = undefined;
    throw error;
  });
  return cached;
}

/** Drops the list if the notices may have changed it. @param {Notice[]} notices @returns {void} */
export function dropStaleProjects(notices) {
  if (notices.some(({ type, memory }) => type === 'refresh' || (memory?.project && !names.has(memory.project)))) cached = undefined;
}
