// What happened to messages, in order of time, and what the look-up cannot know.
import {html, nothing} from '../lit/lit-html.js';
import {link, parameters} from '../core/address.js';
import {causeMeaning} from '../core/causes.js';
import {destination, exactTime, firstLine, soon} from '../core/format.js';
import {card, messageLink, whenKnown} from './bits.js';

const where = ({subscription}) => subscription === null ? 'at the relay' : `in ${subscription}`;
const goesTo = ({message}) => message.exchange === null ? '' : ` ${destination(message)}`;

/** For each kind of event, its tone and its words. */
const KINDS = {
  enqueued: ['', event => `Written to the outbox, for${goesTo(event)}`],
  scheduled: ['', event => `Scheduled for ${exactTime(event.dueAt)}`],
  sent: ['good', event => `Sent to${goesTo(event)}`],
  failed: ['warn', event => `Attempt ${event.attempts} failed ${where(event)}`],
  parked: ['bad', event => `Parked ${where(event)}. ${causeMeaning(event.cause)}`],
  replayed: ['operator', () => 'Replayed'],
  mended: ['operator', () => 'Mended and replayed'],
  discarded: ['operator', () => 'Discarded'],
  resent: ['operator', () => 'Sent again'],
  cancelled: ['operator', () => 'Cancelled'],
  handled: ['good', event => `Handled by ${event.subscription}`],
  waiting: ['warn', waiting],
};

function waiting(event) {
  if (event.behind !== null) return html`Waits ${where(event)}, behind ${messageLink(event.behind, {outbox: event.outbox})}`;
  return `Waits ${where(event)}${event.dueAt === null ? '' : `. Next attempt: ${soon(event.dueAt)}`}`;
}

/** The events of the message with the id `subject` do not name it again. */
export const timelineCard = (source, subject, tools) => card('History', whenKnown(source, ({events, gaps}) => html`
  ${events.length === 0 ? noEvents(gaps) : nothing}
  <ol id="timeline">${events.map(event => entry(event, subject))}</ol>
  <ul id="gaps">${gaps.map(({outbox, kind, text}) => html`
    <li class=${kind === 'unreachable' ? 'failure' : ''}>${outbox === null ? '' : `${outbox}: `}${text}</li>`)}
  </ul>`), tools);

const noEvents = gaps => gaps.some(gap => gap.kind === 'unreachable')
  ? html`<p class="empty unknown"><strong>Unknown.</strong> Not every outbox could be searched.</p>`
  : html`<p class="empty">Nothing is recorded under this id or key.</p>`;

function entry(event, subject) {
  const {outbox, at, kind, message: {messageId, causedBy}, error, action} = event;
  const [tone, words] = KINDS[kind] ?? ['', () => kind];
  return html`
    <li class=${tone}>
      <strong>${words(event)}</strong>${action ? ` by ${action.actor}` : nothing}${action?.reason ? `: “${action.reason}”` : nothing}
      ${contentLink(event)}
      ${error ? html`<p class="mono">${firstLine(error)}</p>` : nothing}
      <small>
        ${at === null ? 'Time unknown' : exactTime(at)} · ${outbox}
        ${messageId === subject ? nothing : html` · ${messageLink(messageId, {outbox})}`}
        ${causedBy === null ? nothing : html` · caused by ${messageLink(causedBy, {outbox})}`}
      </small>
    </li>`;
}

function contentLink({outbox, kind, parkedId, message}) {
  const to = (text, values) => html`<a href=${link('message', {outbox, id: message.messageId, ...values})}>${text}</a>`;
  if (parkedId === null || (kind === 'parked' && String(parkedId) === parameters().parked)) return nothing;
  return {parked: to('Open', {parked: parkedId}), mended: to('See the original', {original: parkedId})}[kind] ?? nothing;
}
