// The messages that wait in the outbox for their time.
import {parameters} from '../core/address.js';
import {read} from '../core/data.js';
import {cappedPlural, destination, exactTime} from '../core/format.js';
import {button, future, heading, keyLink, messageLink} from '../parts/bits.js';
import {confirmAction} from '../parts/dialog.js';
import {list} from '../parts/list.js';

export const scheduledPage = ({outbox}) => [
  heading('Scheduled', 'These messages wait in the outbox for their time, and can be cancelled until then. Those that wait in the broker are not listed.'),
  list({
    name: 'scheduled',
    title: outbox.tables ? cappedPlural(outbox.tables.scheduled, 'message') : 'Messages',
    note: 'soonest first',
    source: read('scheduled', {after: parameters().after}),
    key: row => `${row.deliverAt} ${row.messageId}`,
    columns: [
      ['Message', row => messageLink(row.messageId), 'wide'],
      ['Goes to', destination, 'main'],
      ['Ordering key', row => keyLink(row.orderingKey), 'medium'],
      ['When', row => future(row.deliverAt), 'narrow'],
    ],
    actions: row => button('Cancel', () => cancel(row), 'danger'),
    empty: 'Nothing is scheduled.',
    paged: true,
  }),
];

const cancel = row => confirmAction({
  title: 'Cancel this scheduled message?',
  names: [['Message', row.messageId], ['Goes to', destination(row)], ['When', exactTime(row.deliverAt)]],
  effect: 'It will never be sent, nor will any other scheduled message with this id. This cannot be undone.',
  verb: 'Cancel the message',
  dangerous: true,
  request: 'cancel',
  values: {messageId: row.messageId},
  done: ({count}) => count > 0 ? 'The message is cancelled' : 'Not cancelled: it was no longer waiting',
});
