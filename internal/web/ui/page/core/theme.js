const THEMES = ['auto', 'light', 'dark'];

/**
 * The choice is a cookie, because only a cookie outlives a change of port.
 * @param {HTMLElement} control
 * @returns {void}
 */
export function startTheme(control) {
  let theme = /\baforesaid-theme=(light|dark)/.exec(document.cookie)?.[1] ?? 'auto';
  /** @returns {void} */
  function apply() {
    document.documentElement.dataset.theme = theme;
    control.textContent = `Theme: ${theme}`;
  }
  control.addEventListener('click', () => {
    theme = THEMES[THEMES.indexOf(theme) + 1] ?? 'auto';
    document.cookie = `aforesaid-theme=${theme}; max-age=31536000; samesite=strict`;
    apply();
  });
  apply();
}
