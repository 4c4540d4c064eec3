// The parked messages, by group.
import {heading} from '../parts/bits.js';
import {groupList} from '../parts/groups.js';

export const parkedPage = () => [
  heading('Parked', 'These messages failed and will not be tried again until you replay them. Those that failed alike form a group.'),
  groupList({title: 'Groups', empty: 'Nothing is parked.'}),
];
