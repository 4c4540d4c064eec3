// Pausing, resuming, retrying now and retiring. A subscription of null stands for the relays.
import {html} from '../lit/lit-html.js';
import {exchangeName, number, plural, queuesAndBindings} from '../core/format.js';
import {pauseWords} from '../core/notices.js';
import {button} from './bits.js';
import {confirmAction, confirmCounted} from './dialog.js';

const named = subscription => subscription === null ? 'the relays' : `the subscription ${subscription}`;

export const bindingWords = ({exchange, key, queue}) => `${exchangeName(exchange)} → ${key || '(no routing key)'} → ${queue}`;

export const pauseButton = (subscription, pause, disabled) =>
  pause ? button('Resume', () => resume(subscription, pause), 'primary') : button('Pause', () => askToPause(subscription), '', disabled);

const askToPause = subscription => confirmAction({
  title: `Pause ${named(subscription)}?`,
  names: [],
  effect: subscription === null
    ? 'No relay sends anything until you resume, also after a restart. Messages can still be written to the outbox, and wait there.'
    : 'No instance takes a message until you resume, also after a restart. Running handlers finish, order holds, and no attempt is spent.',
  verb: 'Pause',
  request: 'pause',
  values: {subscription},
  done: ({count}) => count > 0 ? 'Paused' : 'It was paused already',
});

const resume = (subscription, pause) => confirmAction({
  title: `Resume ${named(subscription)}?`,
  names: [['State', pauseWords(pause)]],
  effect: 'All that has waited goes on, in its order.',
  verb: 'Resume',
  request: 'resume',
  values: {subscription},
  done: ({count}) => count > 0 ? 'Resumed' : 'It was not paused',
});

const RETRY = {
  effect: 'The wait ends. This counts as the next attempt, so a message that fails again comes closer to being parked.',
  verb: 'Retry now',
  request: 'retry',
  done: ({count}) => `${plural(count, 'message')} will be tried now`,
};

/** One message's key can be another's id, and several can have one id, so the sidecar counts them. */
export const retryOne = (subscription, idOrKey) => confirmCounted('retry-count', {subscription, idOrKey}, ({count}) => ({
  ...RETRY,
  title: `Retry ${plural(count, 'message')} now?`,
  names: [['Id or key', idOrKey], ['Waits in', named(subscription)]],
  values: {subscription, idOrKey},
}));

/** `inBroker` is how many wait in retry queues. The sidecar counts those in the database. */
export const retryAll = (subscription, inBroker) => confirmCounted('retry-count', {subscription}, ({count}) => ({
  ...RETRY,
  title: `Retry all that waits in ${named(subscription)} now?`,
  names: [['Waiting now', inBroker === undefined ? `${number(count)}, and an unknown number in the broker` : plural(count + inBroker, 'message')]],
  values: {subscription},
}));

/** `depthOf` gives the number of messages in a queue. With `entirely`, what is in use goes too. */
export function retire(subscription, depthOf, entirely) {
  const lines = all => all.length === 0 ? null : all.map(line => html`<div>${line}</div>`);
  confirmCounted('retire-preview', {subscription, entirely}, ({queues, bindings}) => ({
    title: `Retire ${queuesAndBindings(queues, bindings) || 'its record'}?`,
    names: [
      ['Subscription', subscription],
      ['Queues', lines(queues.map(({name}) => `${name} (messages: ${number(depthOf(name))})`))],
      ['Bindings', lines(bindings.map(bindingWords))],
    ],
    effect: entirely
      ? 'Do this only if the subscription is gone for good. Its queues’ messages are parked, and its queues, bindings and record are removed.'
      : 'Their messages move to the queues in use, or are parked. Then they are removed. No message is lost.',
    verb: 'Retire',
    dangerous: true,
    request: 'retire',
    values: {
      subscription,
      entirely,
      named: [...queues.map(({name}) => name), ...bindings.map(({exchange, key, queue}) => `${exchange} ${key} ${queue}`)].join('\n'),
    },
    done: ({count}) => `Retired; ${plural(count, 'message')} moved or parked`,
  }));
}
