/** @import { Hit } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button } from '../core/dom.js';
import { refreshView } from '../core/router.js';
import { toast } from '../core/status.js';

/** @param {Hit} hit @returns {HTMLElement} the control that stops a memory from being recalled, or lets it be again */
export function muteButton({ id, muted = false }) {
  const title = muted ? 'Let this be given to agents again' : 'Stop giving this to agents. Search still finds it.';
  return button(muted ? 'Unmute' : 'Mute', async () => {
    try {
      await call('memory/mute', { id, muted: !muted });
    } catch (error) {
      toast(`Nothing was changed: ${error instanceof Error ? error.message : String(error)}`);
      return;
    }
    toast(muted ? 'Unmuted. It can be recalled again.' : 'Muted. Search still finds it.');
    await refreshView();
  }, { class: 'quiet', title });
}
