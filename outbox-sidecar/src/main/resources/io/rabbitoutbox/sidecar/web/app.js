// Draws the page that the address names. A page is a function from the address and the latest data to a template, and
// the whole document is drawn again whenever either changes; lit-html then touches only what differs.
import {render} from './lit/lit-html.js';
import {currentPage, followLinks} from './core/address.js';
import {dropUnread, readAgain} from './core/data.js';
import {onRedraw} from './core/redraw.js';
import {isSignedOut} from './core/session.js';
import {readState} from './core/state.js';
import {releaseRows} from './core/steady.js';
import {PAGES} from './pages/index.js';
import {brokenPage, noSuchOutbox, noSuchPage, noState} from './pages/missing.js';
import {signInPage} from './pages/sign-in.js';
import {closeDialog} from './parts/dialog.js';
import {frame} from './parts/frame.js';
import {clearTicks} from './parts/ticks.js';

function view() {
  if (isSignedOut()) return signInPage();
  const state = readState();
  const page = PAGES.get(currentPage());
  document.title = [page?.title, state.outbox?.name, 'Rabbit Outbox'].filter(Boolean).join(' · ');
  return frame(state, page, content(state, page));
}

function content(state, page) {
  if (!page) return noSuchPage();
  if (state.outboxes.length === 0) return noState(state);
  if (!state.outbox) return noSuchOutbox(state);
  try {
    return page.view(state);
  } catch (failure) {
    // Otherwise the last drawing would stay, and look live.
    reportError(failure);
    return brokenPage(failure);
  }
}

onRedraw(() => {
  render(view(), document.body);
  dropUnread();
});
followLinks(() => {
  closeDialog();
  clearTicks();
  releaseRows();
});
document.addEventListener('visibilitychange', () => readAgain());
