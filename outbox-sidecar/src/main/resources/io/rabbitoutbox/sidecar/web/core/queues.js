// Adds up the broker's counts. A count that the broker has not given is undefined, never 0.

/** A queue that no subscription has recorded goes by its own name. */
export const nameOf = queue => queue.subscription ?? queue.owner;

export const queuesOf = ({queues}, name, ofExchange = false) =>
  queues?.filter(queue => nameOf(queue) === name && queue.ofExchange === ofExchange) ?? [];

/** The totals of some queues, which are unknown if there are none. */
export function totals(queues, review) {
  const sum = (roles, value = queue => queue.messages) => {
    const values = queues.filter(queue => roles.includes(queue.role)).map(value);
    return queues.length === 0 || values.includes(undefined) ? undefined : values.reduce((total, some) => total + some, 0);
  };
  const hasMain = queues.some(queue => ['work', 'capture'].includes(queue.role));
  return {
    waiting: hasMain ? sum(['work', 'capture']) : undefined,
    consumers: hasMain ? sum(['work'], queue => queue.consumers) : undefined,
    unacknowledged: sum(['work', 'due'], queue => unacknowledgedIn(queue, review)),
    delayed: sum(['rung']),
    retrying: sum(['rung', 'due']),
  };
}

/** Only the management API counts them, but a queue without a consumer has none. */
export const unacknowledgedIn = ({name, consumers}, review) =>
  review && Object.hasOwn(review.unacknowledged, name) ? review.unacknowledged[name] : consumers === 0 ? 0 : undefined;
