// One message: why it is parked, if it is, and its content.
import {html} from '../lit/lit-html.js';
import {parameters} from '../core/address.js';
import {endpoint} from '../core/api.js';
import {causeMeaning} from '../core/causes.js';
import {read} from '../core/data.js';
import {destination, exactTime, firstLine, number} from '../core/format.js';
import {button, card, facts, heading, keyLink, whenKnown} from '../parts/bits.js';
import {headersCard, payloadCard} from '../parts/content.js';
import {causePill} from '../parts/groups.js';
import {discardMessage, replayMessage} from '../parts/parked-actions.js';

export function messagePage() {
  const {id, parked} = parameters();
  const source = read('message', {id: parked}, 5000);
  const row = source.data?.row;
  return html`
    ${heading('Message', html`<span class="mono">${id}</span>`, [
      button('Replay', () => replayMessage(row), 'primary', !row),
      button('Discard', () => discardMessage(row), 'danger', !row),
    ])}
    ${source.error?.status === 404 ? card('No longer parked', '') : whenKnown(source, ({content}) => html`
      <div class="columns">
        <div>${parkedCard(row)}</div>
        <div>${payloadCard(content, endpoint('payload', {id: row.id}), `parked-${row.id}.bin`)}${headersCard(content)}</div>
      </div>`)}`;
}

const parkedCard = row => card('Parked', html`
  ${facts([
    ['Cause', html`${causePill(row.cause)} ${causeMeaning(row.cause)}`],
    ['Subscription', row.subscription],
    ['Sent to', destination(row)],
    ['Ordering key', row.orderingKey && html`${keyLink(row.orderingKey)} ${row.holdsKey ? '(its later messages wait)' : ''}`],
    ['Failed attempts', number(row.attempts)],
    ['Parked', `${exactTime(row.parkedAt)}, as number ${row.id}`],
  ])}
  <pre id="error" tabindex="0"><strong>${firstLine(row.error)}</strong>${row.error.slice(firstLine(row.error).length)}</pre>`);
