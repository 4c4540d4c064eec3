// The queues that belong to an exchange.
import {parameters} from '../core/address.js';
import {heading} from '../parts/bits.js';
import {queueList} from '../parts/queues.js';

export const exchangePage = ({outbox}) => [
  heading(parameters().name, 'Beside this exchange are queues for delayed messages, and for those that fit no other queue.'),
  queueList(outbox, parameters().name, true),
];
