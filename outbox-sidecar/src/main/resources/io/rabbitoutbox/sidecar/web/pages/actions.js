// The log of what operators have done.
import {html} from '../lit/lit-html.js';
import {parameters} from '../core/address.js';
import {read} from '../core/data.js';
import {number} from '../core/format.js';
import {heading, past, pill} from '../parts/bits.js';
import {list} from '../parts/list.js';

const KINDS = {
  replay: 'Replayed',
  mend: 'Mended',
  discard: 'Discarded',
  cancel: 'Cancelled',
  resend: 'Sent again',
  pause: 'Paused',
  resume: 'Resumed',
  retry_now: 'Retried now',
  retire: 'Retired',
  hand_back: 'Handed back',
};

export const actionsPage = () => [
  heading('Actions', 'What operators have done to this outbox, here, on the command line or in code.'),
  list({
    name: 'actions',
    title: 'Log',
    note: 'newest first',
    source: read('actions', {after: parameters().after}),
    key: action => action.id,
    columns: [
      ['When', action => past(action.at), 'narrow'],
      ['Action', action => pill(KINDS[action.kind] ?? action.kind), 'medium'],
      ['Messages', action => ['pause', 'resume'].includes(action.kind) ? null : number(action.messages), 'number'],
      ['What', action => action.subject, 'main wraps'],
      ['Who and why', action => html`${action.actor}<div class="muted">${action.reason}</div>`, 'main wraps'],
    ],
    empty: 'Nobody has done anything yet.',
    paged: true,
  }),
];
