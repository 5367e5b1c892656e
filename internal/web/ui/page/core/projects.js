/** @import { Notice, Project } from 'aforesaid/rpc' */
import { call } from './api.js';

/** The list is cached, because the daemon counts every memory to make it. @type {Promise<Project[]> | undefined} */
let cached;
/** @type {Set<string | undefined>} */
let ids = new Set();

/** @returns {Promise<Project[]>} */
export function listProjects() {
  cached ??= call('project/list', {}).then(({ projects }) => {
    ids = new Set(projects.map((project) => project.id));
    return projects;
  }, (/** @type {unknown} */ error) => {
    cached = undefined;
    throw error;
  });
  return cached;
}

/** Drops the list if the notices may have changed it. @param {Notice[]} notices @returns {void} */
export function dropStaleProjects(notices) {
  if (notices.some(({ type, memory }) => type === 'refresh' || (memory?.project_id && !ids.has(memory.project_id)))) cached = undefined;
}

/** @param {string} path @param {number} n @returns {string} its last n elements */
export function pathEnd(path, n) {
  return path.split(/[/\\]/).filter(Boolean).slice(-n).join('/') || path;
}

/**
 * A project's name, which may be a folder, as briefly as tells it from the others.
 * @param {Project} project
 * @param {Project[]} projects
 * @returns {string}
 */
export function projectLabel(project, projects) {
  const name = pathEnd(project.name, 1);
  const namesakes = projects.filter((other) => other.id !== project.id && pathEnd(other.name, 1) === name);
  if (namesakes.length === 0) return name;
  let n = 1;
  while (pathEnd(project.root, n) !== pathEnd(project.root, n + 1) && namesakes.some((other) => pathEnd(other.root, n) === pathEnd(project.root, n))) n++;
  const place = pathEnd(project.root, n);
  return place.endsWith(`/${name}`) ? place : `${name} (${place})`;
}
