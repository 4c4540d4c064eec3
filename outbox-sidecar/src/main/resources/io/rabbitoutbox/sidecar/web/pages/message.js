// One message: its history, its content, and why it is parked if it is.
import {html, nothing} from '../lit/lit-html.js';
import {amend, linkHere, parameters} from '../core/address.js';
import {endpoint} from '../core/api.js';
import {causeMeaning} from '../core/causes.js';
import {read} from '../core/data.js';
import {destination, exactTime, firstLine, number} from '../core/format.js';
import {button, card, facts, heading, keyLink, whenKnown} from '../parts/bits.js';
import {headersCard, payloadCard} from '../parts/content.js';
import {retryOne} from '../parts/control-actions.js';
import {causePill} from '../parts/groups.js';
import {mendMessage} from '../parts/mend.js';
import {discardMessage, replayMessage} from '../parts/parked-actions.js';
import {resend} from '../parts/resend.js';
import {timelineCard} from '../parts/timeline.js';

/** The content never changes; it can only go. */
const CONTENT_PERIOD_MILLIS = 5000;

export function messagePage({outbox, outboxes}) {
  const {id, parked, original} = parameters();
  const history = id ? read('trace', {word: id}) : null;
  const own = history?.data?.events.filter(event => event.outbox === outbox.name && event.message.messageId === id) ?? [];
  const stillParked = own.find(isParked);
  if (stillParked && !parked && !original) amend({parked: stillParked.parkedId});
  const retry = own.find(event => event.kind === 'waiting' && event.behind === null && event.dueAt !== null);
  const isKept = own.some(event => event.kind === 'sent');
  const copy = parked ? {parked} : original ? {original} : isKept ? {kept: id} : null;
  const source = copy && read('message', copy, CONTENT_PERIOD_MILLIS);
  const found = source?.data?.row;
  // In another outbox, or in a restored database, the address's row number belongs to another message.
  const isAnother = id && found && found.messageId !== id && !own.some(event => isParked(event) && String(event.parkedId) === parked);
  const {row, content} = isAnother ? {} : source?.data ?? {};
  const gone = parked && (isAnother || source.error?.status === 404);
  const elsewhere = own.find(event => isParked(event) && String(event.parkedId) !== parked);
  return html`
    ${heading(original ? 'Message, before it was mended' : 'Message', html`<span class="mono">${id ?? 'It has no id.'}</span>`, parked ? [
      button('Replay', () => replayMessage(row), 'primary', !row),
      button('Mend…', () => mendMessage(row, content), '', !row),
      button('Discard', () => discardMessage(row), 'danger', !row),
    ] : [
      button('Retry now', () => retryOne(retry.subscription, id), '', !retry),
      button('Send again…', () => resend({messageId: id}, outboxes), '', !isKept),
    ])}
    <div class="columns">
      <div>${row ? parkedCard(row) : nothing}${history ? timelineCard(history, id) : nothing}</div>
      <div>${gone ? goneCard(elsewhere, isKept) : contentCards(source, copy)}</div>
    </div>`;
}

const isParked = event => event.kind === 'parked' && event.parkedId !== null;

/** The page does not move on by itself, since its buttons would then act on another row. */
function goneCard(elsewhere, isKept) {
  const to = (text, parked) => html`<a href=${linkHere({parked})}>${text}</a>`;
  return card('Payload', html`
    <p class="empty" id="gone">
      The row that this address names is not parked here.
      ${elsewhere ? to(`The message is parked as number ${elsewhere.parkedId}.`, elsewhere.parkedId) : isKept ? to('See the copy that was sent.', null) : nothing}
    </p>`);
}

function contentCards(source, copy) {
  if (source?.data) {
    const {content} = source.data;
    return [payloadCard(content, endpoint('payload', copy), `${Object.entries(copy)[0].join('-')}.bin`), headersCard(content)];
  }
  const absent = source ? source.error?.status === 404 && source.error.message : 'It is shown while a message is parked, or kept after it was sent.';
  return card('Payload', absent ? html`<p class="empty">${absent}</p>` : whenKnown(source));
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
