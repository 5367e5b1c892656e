import { saveToken } from './core/api.js';
import { find } from './core/dom.js';
import { keepAgesCurrent } from './core/format.js';
import { listenForKeys, showKeys } from './core/keys.js';
import { follow } from './core/live.js';
import { dropStaleProjects } from './core/projects.js';
import { refreshView, startRouter } from './core/router.js';
import { refreshStatus, showConnection, showProgress } from './core/status.js';
import { startTheme } from './core/theme.js';
import { activityView } from './views/activity.js';
import { memoryView } from './views/memory.js';
import { notesView } from './views/notes.js';
import { recallView } from './views/recall.js';
import { rulesView } from './views/rules.js';
import { searchView } from './views/search.js';
import { sessionView } from './views/session.js';
import { sessionsView } from './views/sessions.js';

await saveToken();
// A new link pasted into this tab changes only the fragment.
addEventListener('hashchange', () => {
  void saveToken().then((saved) => {
    if (saved) location.reload();
  });
});

startTheme(find('#theme'));
find('#help').addEventListener('click', showKeys);
find('#skip').addEventListener('click', () => { find('main').focus(); });
listenForKeys();
keepAgesCurrent();
startRouter({
  search: searchView,
  sessions: sessionsView,
  session: sessionView,
  memory: memoryView,
  notes: notesView,
  rules: rulesView,
  recall: recallView,
  activity: activityView,
});
void follow({
  connection: showConnection,
  progress: showProgress,
  changed(notices) {
    dropStaleProjects(notices);
    return Promise.all([refreshView(notices), refreshStatus()]);
  },
});
