// What is known about an id, a key or a text.
import {nothing} from '../lit/lit-html.js';
import {parameters} from '../core/address.js';
import {read, readAgain} from '../core/data.js';
import {button, heading} from '../parts/bits.js';
import {groupList} from '../parts/groups.js';
import {timelineCard} from '../parts/timeline.js';

/** The history does not grow by itself, since that would move the buttons below it. */
const PERIOD_MILLIS = 24 * 3600 * 1000;

export function searchPage({outbox}) {
  const {q = ''} = parameters();
  const history = read('trace', {word: q}, PERIOD_MILLIS);
  return [
    heading(`Search for “${q}”`, 'A whole message id, ordering key or correlation id is followed through all outboxes. Any text is looked for in parked messages.'),
    timelineCard(history, undefined, button('Search again', readAgain)),
    history.data || history.error
      ? groupList({title: `Parked in ${outbox.name} with this text`, text: q, empty: 'No parked message has it.'})
      : nothing,
  ];
}
