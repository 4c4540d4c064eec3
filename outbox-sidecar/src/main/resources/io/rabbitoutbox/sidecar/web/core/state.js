// The sidecar's latest readings of all outboxes, which every page gets.
import {amend, parameters} from './address.js';
import {noteOutage, read} from './data.js';
import {setScale} from './format.js';

/** The outboxes that were last heard of, with nothing known about them. */
let unknownOutboxes = [];

export function readState() {
  const {data, error, receivedAt} = read('state', {outbox: null});
  if (data) {
    setScale(data.now - receivedAt, data.countCap);
    unknownOutboxes = data.outboxes.map(outbox =>
      ({...outbox, offline: true, problems: [], tables: null, queues: null, review: null}));
    // A copied address must name its outbox, or it would lead elsewhere once the first outbox is another.
    if (parameters().outbox === undefined) amend({outbox: data.outboxes[0].name});
  }
  const outboxes = data?.outboxes ?? unknownOutboxes;
  const outbox = outboxes.find(({name}) => name === parameters().outbox);
  if (data) noteOutage(outbox?.tables === null);
  return {error, outboxes, outbox};
}
