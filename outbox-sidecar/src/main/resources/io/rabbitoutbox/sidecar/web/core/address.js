// The address says all that is shown. Pages are one level deep and links are relative, so a proxy may add a prefix.
import {redraw} from './redraw.js';

let onLeave;

export const currentPage = () => location.pathname.split('/').at(-1);
export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));

/** A query string without the values that are null or undefined. */
export const query = values => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));

/** The address of a page, for the present outbox unless the values name another. */
export function link(page, values = {}) {
  const search = String(query({outbox: parameters().outbox, ...values}));
  return `./${page}${search && '?'}${search}`;
}

/** The present address with some values changed. */
export const linkHere = values => link(currentPage(), {...parameters(), ...values});

export function go(address) {
  const samePage = new URL(address, location).pathname === location.pathname;
  history.pushState(null, '', address);
  onLeave();
  redraw();
  if (!samePage) {
    scrollTo(0, 0);
    document.querySelector('main')?.focus({preventScroll: true});
  }
}

/** Changes the address without leaving the page. */
export function amend(values) {
  history.replaceState(null, '', linkHere(values));
  redraw();
}

export function followLinks(action) {
  onLeave = action;
  addEventListener('popstate', () => {
    onLeave();
    redraw();
  });
  addEventListener('click', event => {
    const address = event.target.closest('a')?.getAttribute('href');
    if (address?.startsWith('./') && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
      event.preventDefault();
      go(address);
    }
  });
}
