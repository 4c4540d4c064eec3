// Builds elements. Strings only ever become text nodes, so nothing in a message can become markup.

export const byId = id => document.getElementById(id);

export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(child => child != null));
  return element;
}

export const pill = (text, tone = '') => el('span', {className: `pill ${tone}`}, text);
export const button = (text, className, onclick) => el('button', {className, onclick}, text);

/** Columns are [title, row => content, class]. */
export function table(columns, rows, emptyText) {
  if (rows.length === 0) return el('p', {className: 'empty'}, emptyText);
  const cell = (content, className = '') =>
    el('td', {className, title: typeof content === 'string' ? content : ''}, ...[content ?? '–'].flat());
  return el('table', {},
    el('thead', {}, el('tr', {}, ...columns.map(([title, , style]) => el('th', {className: style === 'right' ? style : ''}, title)))),
    el('tbody', {}, ...rows.map(row => el('tr', {}, ...columns.map(([, read, style]) => cell(read(row), style))))));
}

/** Leaves equal content alone, so that a refresh keeps the selection and the focus. */
export function show(parent, ...children) {
  if (children.length !== parent.children.length || children.some((child, i) => !child.isEqualNode(parent.children[i]))) {
    parent.replaceChildren(...children);
  }
}

let toastTimer;

export function toast(text, tone = '') {
  const element = Object.assign(byId('toast'), {textContent: text, className: tone});
  // Shown anew, which puts it above an open dialog.
  element.togglePopover(false);
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), tone ? 10000 : 4000);
}

export function confirmed(title, text, verb, style) {
  const dialog = byId('confirm');
  byId('confirm-title').textContent = title;
  byId('confirm-text').textContent = text;
  Object.assign(byId('confirm-yes'), {textContent: verb, className: style, onclick: () => dialog.close('yes')});
  byId('confirm-no').onclick = () => dialog.close();
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise(resolve => (dialog.onclose = () => resolve(dialog.returnValue === 'yes')));
}
