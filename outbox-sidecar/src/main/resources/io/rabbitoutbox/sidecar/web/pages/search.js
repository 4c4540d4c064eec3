// What is known about an id, a key or a text.
import {parameters} from '../core/address.js';
import {heading} from '../parts/bits.js';
import {groupList} from '../parts/groups.js';

export function searchPage() {
  const {q = ''} = parameters();
  return [
    heading(`Search for “${q}”`, 'Finds message ids, ordering keys, correlation ids, and text in the errors of parked messages.'),
    groupList({title: 'Parked with this text in the error', error: q, empty: 'No parked message has it in its error.'}),
  ];
}
