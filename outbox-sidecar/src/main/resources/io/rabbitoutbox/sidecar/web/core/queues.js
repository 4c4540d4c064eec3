// Adds up the broker's counts. A count that the broker has not given is undefined, never 0.

/** A work queue, or an exchange's queue for what it cannot route, with the queues that go with it. */
export function queueFamily({queues, review}, owner, ofExchange = false) {
  const all = queues?.filter(queue => queue.owner === owner && queue.ofExchange === ofExchange) ?? [];
  const sum = (...roles) =>
    all.length === 0 ? undefined : all.filter(queue => roles.includes(queue.role)).reduce((total, queue) => total + queue.messages, 0);
  const head = all.find(queue => queue.role === (ofExchange ? 'capture' : 'work'));
  return {
    all,
    waiting: head?.messages,
    consumers: head?.consumers,
    delayed: sum('rung', 'due'),
    dead: sum('dead'),
    unacknowledged: head && unacknowledgedIn(review, head),
  };
}

/** Only the management API counts them, but a queue without a consumer has none. */
export const unacknowledgedIn = (review, {name, consumers}) =>
  review && Object.hasOwn(review.unacknowledged, name) ? review.unacknowledged[name] : consumers === 0 ? 0 : undefined;
