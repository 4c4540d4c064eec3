// Decides what is wrong with an outbox. A notice is {tone, title, detail, page, values}, and the worst come first.
import {causeName, refusalMeaning} from './causes.js';
import {ago, capped, cappedPlural, destination, duration, queuesAndBindings, soon} from './format.js';

const LATE_SECONDS = 60;

export function noticesOf({problems, tables, review}) {
  return [
    ...problems.map(problem => ({tone: 'bad', title: problem})),
    ...(tables ? [breakers, pauses, failing, late, parked, leftovers].flatMap(find => find(tables)) : []),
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

const leftovers = ({subscriptions}) => subscriptions.filter(leftBehind).map(info =>
  about(info, `${info.name} has left ${leftBehind(info)} behind`, 'Messages can collect there unread.'));

const failing = ({failingDestinations}) => failingDestinations.map(failure => ({
  tone: 'warn',
  title: `Messages to ${destination(failure)} cannot be published`,
  detail: `${refusalMeaning(failure.error)} Next attempt: ${soon(failure.nextAttemptAt)}.`,
  page: 'relays',
}));

function late({oldestAgeSeconds, pending, heldKeyCount}) {
  if (oldestAgeSeconds < LATE_SECONDS) return [];
  return [{
    tone: 'warn',
    title: `The oldest of ${cappedPlural(pending, 'unsent message')} has waited ${duration(oldestAgeSeconds)}`,
    detail: heldKeyCount > 0 ? 'It may wait behind an earlier message with the same key.' : '',
    page: heldKeyCount > 0 ? 'held' : 'relays',
  }];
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
