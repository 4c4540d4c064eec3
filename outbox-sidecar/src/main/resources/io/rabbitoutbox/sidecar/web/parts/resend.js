// Sending kept messages again.
import {html} from '../lit/lit-html.js';
import {exactTime, plural} from '../core/format.js';
import {confirmCounted} from './dialog.js';

export function resend(filter, outboxes) {
  const queues = outboxes.flatMap(({tables}) => tables?.subscriptions ?? []).flatMap(({queue}) => queue ?? []);
  confirmCounted('sent-count', filter, ({count, lastId, before}) => ({
    title: `Send ${plural(count, 'message')} again?`,
    names: [
      ['Which', Object.values(filter).every(value => value == null) ? 'All kept messages; no filter is applied' : null],
      ['Message', filter.messageId],
      ['Sent since', filter.since && exactTime(filter.since)],
      ['Sent before', filter.before && exactTime(filter.before)],
      ['Ordering key', filter.orderingKey],
      ['Types', filter.types],
      ['Exchange', filter.exchange],
    ],
    effect: 'They keep their ids and the order of their keys. A subscription drops those that it remembers having handled.',
    fields: html`
      <label>Only to the subscription with this queue
        <input name="queue" list="known-queues" placeholder="To their exchanges, and all that is bound there" autocomplete="off">
      </label>
      <datalist id="known-queues">${[...new Set(queues)].map(queue => html`<option value=${queue}></option>`)}</datalist>`,
    readFields: ({queue}) => ({queue: queue.trim() || null}),
    verb: 'Send again',
    request: 'resend',
    values: {...filter, before, upTo: lastId, count},
    done: answer => `${plural(answer.count, 'message')} will be sent again`,
  }));
}
