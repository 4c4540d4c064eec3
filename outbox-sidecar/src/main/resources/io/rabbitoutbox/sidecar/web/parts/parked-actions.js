// Replaying and discarding one parked message or a group.
import {html} from '../lit/lit-html.js';
import {causeName} from '../core/causes.js';
import {destination, exchangeName, plural, shortError} from '../core/format.js';
import {confirmAction} from './dialog.js';
import {groupKey, groupTitle} from './groups.js';

export const replayGroup = (group, text) => replay(groupChoice(group, text));
export const discardGroup = (group, text) => discard(groupChoice(group, text));
export const replayMessage = row => replay(messageChoice(row));
export const discardMessage = row => discard(messageChoice(row));
export const replayTicked = (rows, group) => replay(tickedChoice(rows, group));
export const discardTicked = (rows, group) => discard(tickedChoice(rows, group));

/** The highest id leaves out the messages that are parked after this moment. */
export const groupChoice = (group, text) => ({
  count: group.count,
  subscription: group.subscription,
  values: {...groupKey(group), text, upTo: group.lastId, count: group.count},
  names: [
    ['Error', html`<span class="mono">${groupTitle(group)}</span>`],
    ['Containing', text],
    ['Cause', causeName(group.cause)],
    ['Subscription', group.subscription],
    ['Exchange', exchangeName(group.exchange)],
  ],
  limit: 'Messages that are parked from now on are left alone.',
});

export const messageChoice = row => ({
  count: 1,
  subscription: row.subscription,
  values: {id: row.id},
  names: [
    ['Message', nameOf(row)],
    ['Error', html`<span class="mono">${shortError(row.error)}</span>`],
    ['Subscription', row.subscription],
    ['Sent to', destination(row)],
  ],
  limit: '',
});

const tickedChoice = (rows, group) => ({
  count: rows.length,
  subscription: group.subscription,
  values: {id: rows.map(row => row.id).join()},
  names: [['Messages', rows.map(row => html`<div>${nameOf(row)}</div>`)], ...groupChoice(group).names],
  limit: '',
});

const nameOf = row => row.messageId ?? `parked as number ${row.id}`;

export function replayResult(choice, request) {
  return {
    done: ({count, tooOld}) => `${plural(count, 'message')} replayed${tooOld > 0 ? `; ${tooOld} too old` : ''}`,
    next: ({tooOld}, values) => tooOld > 0 && confirmAction({
      title: `Replay ${plural(tooOld, 'old message')} anyway?`,
      names: choice.names,
      effect: 'The subscription no longer remembers that far back. If it handled a duplicate in the meantime, the replay takes effect twice.',
      verb: 'Replay anyway',
      dangerous: true,
      request,
      values: {...values, count: tooOld, force: true},
      done: ({count}) => `${plural(count, 'message')} replayed`,
    }),
  };
}

const replay = choice => confirmAction({
  title: `Replay ${plural(choice.count, 'message')}?`,
  names: choice.names,
  effect: `${choice.subscription === null ? 'The relay' : 'The subscription'} will try again, with a fresh set of attempts. ${choice.limit}`,
  verb: 'Replay',
  request: 'replay',
  values: choice.values,
  ...replayResult(choice, 'replay'),
});

const discard = choice => confirmAction({
  title: `Discard ${plural(choice.count, 'message')}?`,
  names: choice.names,
  effect: `This cannot be undone, and also deletes any copy that was kept after sending. Later messages with the same key go on. ${choice.limit}`,
  verb: 'Discard for good',
  dangerous: true,
  request: 'discard',
  values: choice.values,
  done: ({count}) => `${plural(count, 'message')} discarded`,
});
