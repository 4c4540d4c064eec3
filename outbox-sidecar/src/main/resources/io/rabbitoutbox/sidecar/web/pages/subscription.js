// One subscription: its state, instances, queues and bindings, and what it has left behind.
import {html, nothing} from '../lit/lit-html.js';
import {parameters} from '../core/address.js';
import {ago, exactDuration} from '../core/format.js';
import {leftBehind, pauseWords} from '../core/notices.js';
import {queuesOf, totals} from '../core/queues.js';
import {button, card, facts, heading, muted, pill, reading, whenKnown} from '../parts/bits.js';
import {bindingWords, pauseButton, retire, retryAll} from '../parts/control-actions.js';
import {UNACKNOWLEDGED_HELP, queueList} from '../parts/queues.js';

const STATES = {
  running: ['Running', 'good'],
  paused: ['Paused', 'warn'],
  breaker_open: ['Breaker open', 'bad', 'Nearly everything failed, so it takes no messages. It probes, and resumes by itself.'],
  stopped: ['Not running', 'warn'],
};

export const statePill = ({state}) => pill(...STATES[state]);

export function subscriptionPage({outbox}) {
  const {name} = parameters();
  const info = outbox.tables?.subscriptions.find(each => each.name === name);
  const queues = queuesOf(outbox, name);
  const depthOf = queue => queues.find(each => each.name === queue)?.messages;
  const canRetire = info && outbox.hasBroker;
  return html`
    ${heading(name, UNACKNOWLEDGED_HELP, [
      pauseButton(name, info?.pause, !info),
      button('Retry all now', () => retryAll(name, outbox.hasBroker ? totals(queues).delayed : 0), '', !info),
      button('Retire what is left behind', () => retire(name, depthOf, false), '', !canRetire || !leftBehind(info)),
      button('Retire for good', () => retire(name, depthOf, true), 'danger', !canRetire || info.instances.length > 0),
    ])}
    <div class="columns">
      <div id="subscription">${info ? [stateCard(info), leftCard(info)] : card('Subscription', whenKnown(reading(outbox.tables, 'database'), unrecorded))}</div>
      <div>${queueList(outbox, name, false)}</div>
    </div>`;
}

const unrecorded = () => html`<p class="empty">No subscription of this name has recorded itself. One of version 0.1.0 does not.</p>`;

const lines = all => all.length === 0 ? muted('None') : all.map(line => html`<div>${line}</div>`);

const stateCard = info => card('Subscription', facts([
  ['State', html`${statePill(info)} ${info.pause ? pauseWords(info.pause) : STATES[info.state][2]}`],
  ['Instances', lines(info.instances.map(instanceWords))],
  ['Order', info.ordered ? 'Kept for each key. A failed message with a key waits under Held keys, not in a retry queue.' : 'Not kept'],
  ['Waits between attempts', info.retryDelays.map(exactDuration).join(', ') || 'None'],
  ['Circuit breaker', info.hasCircuitBreaker ? 'It stops taking messages while nearly everything fails.' : 'None'],
  ['Takes from', lines(info.bindings.map(bindingWords))],
]));

const leftCard = info => !leftBehind(info) ? nothing : card('Left behind', html`
  <p class="help">An earlier version of the subscription made these, and none uses them now. They can still collect messages.</p>
  ${facts([['Queues', lines(info.leftQueues.map(queue => queue.name))], ['Bindings', lines(info.leftBindings.map(bindingWords))]])}`);

const instanceWords = ({host, startedAt, breakerOpenSince}) =>
  `${host}, started ${ago(startedAt)}${breakerOpenSince === null ? '' : `; its breaker opened ${ago(breakerOpenSince)}`}`;
