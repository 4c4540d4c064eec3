// What surrounds every page: the search box, the health of all outboxes, and the menu. None of it changes its size.
import {html, nothing} from '../lit/lit-html.js';
import {keyed} from '../lit/directives/keyed.js';
import {currentPage, go, link, parameters} from '../core/address.js';
import {capped, duration, now} from '../core/format.js';
import {healthOf, noticesOf} from '../core/notices.js';
import {signOut, token} from '../core/session.js';
import {PAGES} from '../pages/index.js';
import {button} from './bits.js';
import {dialog} from './dialog.js';
import {toastArea} from './toast.js';

const OLD_SECONDS = 5;

export const frame = (state, page, content) => html`
  <div class="frame">
    ${button('Skip to the page', () => document.querySelector('main').focus(), 'skip')}
    <header class="top">
      <a class="brand" href=${link('')}><img src="icon.svg" alt=""><span>Rabbit Outbox</span></a>
      ${searchBox()}
      ${token() === null ? nothing : button('Sign out', signOut)}
    </header>
    <aside>${outboxes(state, page)}${menu(state.outbox, page)}</aside>
    ${statusLine(state)}
    <main tabindex="-1">${content}</main>
  </div>
  ${dialog()}
  ${toastArea()}`;

const searchBox = () => html`
  <form role="search" @submit=${search}>
    ${keyed(parameters().q, html`
      <input id="search" name="q" type="search" aria-label="Search" aria-keyshortcuts="/" autocomplete="off" required
          placeholder="Id, key or text" value=${parameters().q ?? ''}>`)}
  </form>`;

function search(event) {
  event.preventDefault();
  go(link('search', {q: event.target.q.value.trim()}));
}

addEventListener('keydown', event => {
  if (event.key === '/' && !event.target.closest('input, textarea, dialog')) {
    event.preventDefault();
    document.getElementById('search')?.select();
  }
});

function outboxes({outboxes: all, outbox: chosen}, page) {
  const entry = outbox => html`
    <a href=${link(page?.under ?? currentPage(), {outbox: outbox.name, q: parameters().q})} aria-current=${outbox === chosen}>
      <span class="name">${outbox.name}</span>
      <span class="health ${healthOf(outbox).tone}">${healthOf(outbox).word}</span>
    </a>`;
  return html`<nav id="outboxes" aria-label="Outboxes">${all.map(entry)}</nav>`;
}

function menu(outbox, current) {
  const count = page => outbox?.tables ? capped(page.count(outbox.tables), '+') : '?';
  const entry = ([name, page]) => html`
    <a href=${link(name)} aria-current=${page === current || (name && name === current?.under) ? 'page' : nothing}>
      <span>${page.title}</span><span class="count">${page.count ? count(page) : nothing}</span>
    </a>`;
  return html`<nav id="menu" aria-label="Pages">${[...PAGES].filter(([, page]) => page.under === undefined).map(entry)}</nav>`;
}

/** Names the worst trouble of any outbox, that of the chosen one first among equals. */
function statusLine({error, outboxes: all, outbox: chosen}) {
  if (error) return html`<p id="status" class="bad" role="status"><span>${error.message} Nothing is known until it does.</span></p>`;
  const rank = ({tone, outbox}) => (tone === 'bad' ? 0 : 2) + (outbox === chosen ? 0 : 1);
  const [worst, ...others] = all
    .flatMap(outbox => noticesOf(outbox).map(notice => ({...notice, outbox})))
    .sort((a, b) => rank(a) - rank(b));
  if (!worst) return html`<p id="status"><span>${all.length === 0 ? 'Loading…' : 'Nothing needs attention.'}</span>${age(chosen)}</p>`;
  return html`
    <p id="status" class=${worst.tone}>
      <a href=${link('', {outbox: worst.outbox.name})}><strong>${worst.outbox.name}:</strong> ${worst.title}</a>
      ${others.length > 0 ? html`<small>and ${others.length} more</small>` : nothing}
      ${age(chosen)}
    </p>`;
}

/** The sidecar reads a slow database more rarely, and a silent one not at all. */
function age(outbox) {
  const seconds = outbox?.tables ? (now() - outbox.readAt) / 1000 : 0;
  return seconds < OLD_SECONDS ? nothing : html`<small class="age">Totals are ${duration(seconds)} old</small>`;
}
