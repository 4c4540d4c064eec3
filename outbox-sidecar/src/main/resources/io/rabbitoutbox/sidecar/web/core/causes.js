// Why a message fails, in plain words.

/** For each cause of parking, its name and what it means. */
const CAUSES = {
  returned: ['No queue', 'No queue was bound to its routing key, at any attempt.'],
  rejected: ['Broker refused', 'The broker refused it at every attempt, as it does for a missing exchange or permission.'],
  invalid: ['Invalid', 'Its row in the outbox is not a valid message, or its payload is too large.'],
  captured: ['No binding', 'No queue was bound to its routing key, so it was caught instead of being dropped.'],
  exhausted: ['Kept failing', 'The handler failed at every attempt.'],
  permanent: ['Failed for good', 'The handler failed in a way that is not retried.'],
  no_id: ['No id', 'It has no id by which duplicates could be dropped.'],
  undecodable: ['Unreadable', 'The subscription could not read its payload or its key.'],
  no_handler: ['No handler', 'The subscription has no handler for it.'],
  crashed: ['Crashed', 'The process died while handling it.'],
  expired: ['Expired', 'Its time to live ran out in the queue.'],
  overflow: ['Queue full', 'It was the oldest in a full queue.'],
  delivery_limit: ['Too many deliveries', 'The broker delivered it more often than the queue allows.'],
  dead_lettered: ['Rejected', 'Another client rejected it.'],
};

export const causeName = cause => CAUSES[cause]?.[0] ?? cause;
export const causeMeaning = cause => CAUSES[cause]?.[1] ?? '';

/** What the broker's reply to a publish means. Another reply is given as it is. */
export function refusalMeaning(error) {
  if (error.includes('NOT_FOUND')) return 'The exchange does not exist. Is it misspelt?';
  if (error.includes('ACCESS_REFUSED')) return 'The relay’s login may not publish there.';
  if (error.includes('NO_ROUTE')) return 'No queue is bound to that routing key.';
  return `${error.charAt(0).toUpperCase()}${error.slice(1)}.`;
}
