// Decides what is wrong with an outbox. A notice is {tone, title, detail, page, values}, and the worst come first.
import {causeName, refusalMeaning} from './causes.js';
import {ago, capped, cappedPlural, destination, duration, queuesAndBindings, soon} from './format.js';

const LATE_SECONDS = 60;

export function noticesOf({problems, tables, queues, review}) {
  return [
    ...problems.map(problem => ({tone: 'bad', title: problem})),
    ...(tables ? [breakers, pauses, stopped, failing, late, parked, unseen, leftovers].flatMap(find => find(tables, queues)) : []),
    ...(review?.risks ?? []).map(({subject, detail, fix}) => ({tone: 'warn', title: `${subject}: ${detail}`, detail: fix})),
  ];
}

/** One word for an outbox, with its tone. */
export function healthOf(outbox) {
  if (outbox.offline) return {tone: 'unknown', word: 'Unknown'};
  const tone = noticesOf(outbox)[0]?.tone ?? 'good';
  return {tone, word: {bad: 'Not ready', warn: 'Needs attention', good: 'Healthy'}[tone]};
}

export const pauseWords = ({who, since, reason}) => `Paused ${ago(since)} by ${who}${reason === null ? '' : `: “${reason}”`}`;

/** What a subscription has left behind, in words, or an empty text. */
export const leftBehind = ({leftQueues, leftBindings}) => queuesAndBindings(leftQueues, leftBindings);

const about = ({name}, title, detail) => ({tone: 'warn', title, detail, page: 'subscription', values: {name}});

const breakers = ({subscriptions}) => subscriptions
  .filter(({instances}) => instances.some(instance => instance.breakerOpenSince !== null))
  .map(info => about(info, `The circuit breaker of ${info.name} is open`,
    'Nearly everything failed, so it has stopped taking messages. It probes, and resumes by itself.'));

const pauses = ({relayPause, subscriptions}) => [
  ...relayPause ? [{tone: 'warn', title: 'The relays are paused', detail: pauseWords(relayPause), page: 'relays'}] : [],
  ...subscriptions.filter(info => info.pause).map(info => about(info, `${info.name} is paused`, pauseWords(info.pause))),
];

const stopped = ({subscriptions, relays, scheduled}) => [
  ...subscriptions.filter(info => info.state === 'stopped').map(info =>
    about(info, `${info.name} is not running`, 'No instance takes its messages. Start one, or retire it if it is gone for good.')),
  // An outbox that only receives needs no relay, and the sidecar itself reports messages that wait for one.
  ...relays.length === 0 && scheduled > 0
    ? [{tone: 'warn', title: 'No relay is running', detail: 'Scheduled messages will not be sent.', page: 'relays'}]
    : [],
];

const unseen = ({subscriptions}, queues) => subscriptions
  .filter(info => queues && info.queue !== null && !queues.some(queue => queue.name === info.queue))
  .map(info => about(info, `The queue of ${info.name} is not found`,
    'It is missing, or the sidecar’s login may not see it. The totals leave it out.'));

const leftovers = ({subscriptions}) => subscriptions.filter(leftBehind).map(info =>
  about(info, `${info.name} has left ${leftBehind(info)} behind`, 'Messages can collect there unread.'));

const failing = ({failingDestinations}) => failingDestinations.map(failure => ({
  tone: 'warn',
  title: `Messages to ${destination(failure)} cannot be published`,
  detail: `${refusalMeaning(failure.error)} Next attempt: ${soon(failure.nextAttemptAt)}.`,
  page: 'relays',
}));

function late(tables) {
  const {oldestAgeSeconds, pending} = tables;
  if (oldestAgeSeconds < LATE_SECONDS) return [];
  const which = pending === 1 ? '1 unsent message' : `The oldest of ${cappedPlural(pending, 'unsent message')}`;
  return [{tone: 'warn', title: `${which} has waited ${duration(oldestAgeSeconds)}`, page: 'relays', ...whyLate(tables)}];
}

/** A held key is the last guess, since the count includes those of subscriptions, which delay nothing in the outbox. */
function whyLate({relayPause, relays, failingDestinations, heldKeyCount}) {
  if (relayPause) return {detail: 'Nothing is sent until the relays are resumed.'};
  if (!relays.some(relay => relay.connected)) return {detail: 'No relay is connected to the broker.'};
  if (failingDestinations.length > 0) return {detail: 'It may be one that cannot be published.'};
  return heldKeyCount > 0 ? {detail: 'It may wait behind an earlier message with the same key.', page: 'held'} : {};
}

function parked({parked: count, parkedByCause}) {
  if (count === 0) return [];
  const causes = Object.entries(parkedByCause).filter(([, some]) => some > 0).sort((a, b) => b[1] - a[1]);
  return [{
    tone: 'warn',
    title: `${cappedPlural(count, 'message')} ${count === 1 ? 'is parked and waits' : 'are parked and wait'} for you`,
    detail: causes.map(([cause, some]) => `${causeName(cause)}: ${capped(some)}`).join(' · '),
    page: 'parked',
  }];
}
