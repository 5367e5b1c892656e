/* eslint-disable no-control-regex -- finding them is the point */
const UNSAFE = new RegExp([
  /(?:\x1b\[|\x9b)[ -?]*[@-~]/, // colours and cursor movement
  /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x00-\x1f\x7f-\x9f]*(?:\x07|\x9c|\x1b\\)/, // titles and hyperlinks
  /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/,
].map((pattern) => pattern.source).join('|'), 'g');

/**
 * Drops terminal escapes, controls other than newline and tab, and the
 * characters that reorder the text around them.
 * @param {string} text
 * @returns {string}
 */
export function plain(text) {
  return text.replace(UNSAFE, '');
}
