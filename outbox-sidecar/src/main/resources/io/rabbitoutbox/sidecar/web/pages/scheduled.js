// The messages that wait in the outbox for their time.
import {parameters} from '../core/address.js';
import {read} from '../core/data.js';
import {cappedPlural, destination, exactTime, plural} from '../core/format.js';
import {button, future, heading, keyLink, messageLink} from '../parts/bits.js';
import {confirmCounted} from '../parts/dialog.js';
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

const cancel = row => confirmCounted('cancel-count', {messageId: row.messageId}, ({count}) => ({
  title: `Cancel ${plural(count, 'scheduled message')}?`,
  names: [['Message', row.messageId], ['Goes to', destination(row)], ['When', exactTime(row.deliverAt)]],
  effect: count > 1
    ? 'They all have this id, and can only be cancelled together. The others may have other destinations and times. This cannot be undone.'
    : 'It will never be sent. This cannot be undone.',
  verb: 'Cancel for good',
  dangerous: true,
  request: 'cancel',
  values: {messageId: row.messageId, count},
  done: answer => answer.count > 0 ? `${plural(answer.count, 'message')} cancelled` : 'Too late: a message with this id was no longer waiting',
}));
