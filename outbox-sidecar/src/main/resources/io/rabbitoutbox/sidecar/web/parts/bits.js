// Small pieces that many pages use. lit-html makes text of every value, so nothing in a message can become markup.
import {html, nothing} from '../lit/lit-html.js';
import {link} from '../core/address.js';
import {UNKNOWN, ago, exactTime, number, soon} from '../core/format.js';

export const pill = (text, tone = '', help) => html`<span class="pill ${tone}" title=${help ?? nothing}>${text}</span>`;
export const muted = text => html`<span class="muted">${text}</span>`;
export const count = value => value == null ? muted(UNKNOWN) : number(value);
export const past = time => html`<time datetime=${time} title=${exactTime(time)}>${ago(time)}</time>`;
export const future = time => html`<time datetime=${time} title=${exactTime(time)}>${soon(time)}</time>`;

/** The second click of a double click is ignored, since something else may be under the pointer by then. */
export const button = (text, action, style = '', disabled = false) => html`
  <button type="button" class=${style} ?disabled=${disabled} @click=${event => event.detail > 1 || action()}>${text}</button>`;

export const messageLink = (id, values = {}) => html`<a class="mono" href=${link('message', {id, ...values})}>${id ?? '(no id)'}</a>`;
export const keyLink = key => key == null ? null : html`<a class="mono" href=${link('search', {q: key})}>${key}</a>`;

export const heading = (title, help, actions) => html`
  <div class="heading">
    <h1>${title}</h1>
    <div class="actions">${actions}</div>
    <p class="help">${help}</p>
  </div>`;

export const card = (title, content, tools) => html`
  <section class="card">
    <header><h2>${title}</h2><div class="actions">${tools}</div></header>
    ${content}
  </section>`;

/** Entries are [name, value]; those without a value are left out. */
export const facts = entries => html`
  <dl>${entries.filter(([, value]) => value != null).map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;

export const unknown = reason => html`<p class="empty unknown"><strong>Unknown.</strong> ${reason} Trying again.</p>`;

/** The view of a source's data, or why there is none. */
export function whenKnown({data, error}, view) {
  if (error) return error.status === 400 ? html`<p class="empty">${error.message}</p>` : unknown(error.message);
  return data === undefined ? html`<p class="empty">Loading…</p>` : view(data);
}

/** A part of an outbox's readings as a source. */
export const reading = (data, server) => data == null ? {error: new Error(`There is no fresh reading from the ${server}.`)} : {data};
