// Parked messages: their groups, the members of a group, one message in full, and replay and discard.
import {get, post, request} from './api.js';
import {button, byId, confirmed, el, pill, table, toast} from './dom.js';
import {ago, causeName, firstLine, number, plural} from './format.js';

const MAX_GROUPS = 100;
const QUIET_RELOAD_MILLIS = 30000;

/** Grouping reads the whole parking table, so the slower it is, the more rarely it runs unasked. */
const PAUSE_FACTOR = 20;

/** The groups on the page, by what selects them. They are updated in place, so an open one stays open. */
const views = new Map();

let counts = null;
let loaded = {counts: undefined, at: 0, pause: 0};
let latestLoad = 0;

export function followParked(tables) {
  counts = tables && JSON.stringify(tables.parkedByCause);
  const age = Date.now() - loaded.at;
  if (tables && age > loaded.pause && (counts !== loaded.counts || age > QUIET_RELOAD_MILLIS)) loadGroups();
}

async function loadGroups() {
  const load = ++latestLoad;
  const text = byId('search-text').value.trim();
  const search = text ? {[byId('search-field').value]: text} : {};
  const start = Date.now();
  loaded = {counts, at: start, pause: Infinity};
  const answer = await get('groups', search).catch(failure => failure);
  if (load !== latestLoad) return;
  loaded.pause = PAUSE_FACTOR * (Date.now() - start);
  const failed = answer instanceof Error;
  if (failed) loaded.counts = undefined;
  const groups = failed ? [] : answer;
  showGroups(groups, search);
  const note = failed ? answer.message
    : groups.length === 0 ? (text ? 'No parked message matches.' : 'Nothing is parked.')
    : groups.length === MAX_GROUPS ? `These are the ${MAX_GROUPS} largest groups. Search to find the others.` : '';
  Object.assign(byId('groups-note'), {textContent: note, hidden: !note});
}

function showGroups(groups, search) {
  const keys = groups.map(group => {
    const {cause, subscription, exchange, pattern} = group;
    const selection = {...search, cause, subscription, exchange, pattern};
    const key = JSON.stringify(selection);
    if (!views.has(key)) {
      views.set(key, groupView(selection));
      // At the end, so that no button moves under the pointer.
      byId('groups').append(views.get(key).element);
    }
    views.get(key).update(group);
    return key;
  });
  for (const [key, view] of views) {
    if (!keys.includes(key)) {
      view.element.remove();
      views.delete(key);
    }
  }
}

function groupView(selection) {
  let group;
  let rows = [];
  const [count, error, origin] = [el('strong'), el('span', {className: 'clip mono'}), el('span', {className: 'clip muted'})];
  const members = el('div', {className: 'members scroll', hidden: true});
  const toggle = el('button', {className: 'toggle', ariaExpanded: false},
    count, pill(causeName(selection.cause), 'warn'), el('span', {}, error, origin));

  const loadMembers = reporting(async after => {
    const page = await get('messages', {...selection, after});
    rows = [...rows.filter(row => row.id <= after), ...page.messages];
    const more = page.more ? [button('Show more', 'link', () => loadMembers(rows.at(-1).id))] : [];
    members.replaceChildren(memberTable(rows), ...more);
  });
  toggle.onclick = () => {
    members.hidden = !members.hidden;
    toggle.ariaExpanded = !members.hidden;
    if (!members.hidden) loadMembers(0);
  };
  const all = (label, style, action) => button(label, style, event =>
    action({...selection, upTo: group.lastId}, group.count, event.target));
  return {
    element: el('div', {className: 'group'},
      el('div', {className: 'summary'}, toggle, all('Replay all', 'replay', replay), all('Discard all', 'danger', discard)), members),
    update(fresh) {
      if (!members.hidden && (fresh.count < group.count || rows.length === group.count && fresh.lastId !== group.lastId)) loadMembers(0);
      group = fresh;
      count.textContent = number(group.count);
      error.textContent = error.title = group.example;
      origin.textContent = [
        group.subscription === null ? 'relay' : `subscription ${group.subscription}`,
        group.exchange ? `exchange ${group.exchange}` : 'default exchange',
        `latest ${ago(group.lastParkedAt)}`,
      ].join(' · ');
    },
  };
}

function memberTable(rows) {
  return table([
    ['Id', row => button(`#${row.id}`, 'link', () => openDetail(row.id))],
    ['Message id', row => row.messageId, 'mono'],
    ['Routing key', row => row.routingKey || null],
    ['Ordering key', row => row.orderingKey],
    ['Error', row => firstLine(row.error), 'mono'],
    ['Parked', row => ago(row.parkedAt), 'right'],
  ], rows, 'They are gone.');
}

export const openDetail = reporting(async id => {
  const message = await get('message', {id});
  const dialog = byId('detail');
  const facts = entries => el('dl', {}, ...entries
    .filter(([, value]) => value != null)
    .flatMap(([name, value]) => [el('dt', {}, name), el('dd', {}, value)]));
  const headers = Object.entries(message.headers)
    .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
  const one = (label, style, action) => button(label, style, event => action({id}, 1, event.target));
  const bytes = atob(message.payloadBase64);
  const hex = () => Array.from(bytes, byte => byte.charCodeAt(0).toString(16).padStart(2, '0')).join(' ');
  const extent = [plural(message.payloadBytes, 'byte'), message.payloadText === null && 'as hex',
    bytes.length < message.payloadBytes && 'only the start is shown'].filter(Boolean).join(', ');
  dialog.replaceChildren(
    el('div', {className: 'heading'},
      el('h2', {}, `Parked message #${id}`),
      el('div', {className: 'actions'},
        one('Replay', 'primary', replay),
        one('Discard', 'danger', discard),
        Object.assign(button('Close', '', () => dialog.close()), {autofocus: true}))),
    facts([
      ['Cause', pill(causeName(message.cause), 'warn')],
      ['Failed attempts', number(message.attempts)],
      ['Parked', new Date(message.parkedAt).toLocaleString()],
      ['Subscription', message.subscription],
      ['Exchange', message.exchange || '(default)'],
      ['Routing key', message.routingKey],
      ['Message id', message.messageId],
      ['Ordering key', message.holdsKey ? `${message.orderingKey} (later messages of this key wait)` : message.orderingKey],
      ...Object.entries(message.properties).map(([name, value]) => [words(name), value]),
    ]),
    el('h3', {}, 'Error'), el('pre', {}, message.error),
    el('h3', {}, 'Headers'), headers.length > 0 ? facts(headers) : el('span', {className: 'muted'}, 'None'),
    el('h3', {className: 'heading'},
      el('span', {}, 'Payload ', el('span', {className: 'muted'}, extent)), button('Download', 'link', () => download(id))),
    el('pre', {id: 'payload'}, message.payloadText ?? hex()));
  dialog.showModal();
});

const words = name => name[0].toUpperCase() + name.slice(1).replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`);

const download = reporting(async id => {
  const href = URL.createObjectURL(await (await request('GET', 'payload', {id})).blob());
  el('a', {href, download: `parked-${id}.bin`}).click();
  URL.revokeObjectURL(href);
});

const replay = reporting(async (selection, count, control) => {
  if (count > 1 && !await confirmed(`Replay ${plural(count, 'message')}?`,
    'They go back to where they failed, with a fresh set of attempts.', 'Replay', 'primary')) return;
  const {tooOld} = await change('replay', selection, control, 'replayed');
  if (tooOld > 0 && await confirmed(`${plural(tooOld, 'message')} stayed parked`,
    'The inbox no longer remembers that far back. If a duplicate was handled in the meantime, a replay takes effect twice.',
    'Replay anyway', 'danger')) {
    await change('replay', {...selection, force: true}, control, 'replayed');
  }
});

const discard = reporting(async (selection, count, control) => {
  if (await confirmed(`Discard ${plural(count, 'message')}?`,
    'This cannot be undone. Messages that wait behind a discarded one go on without it.', 'Discard', 'danger')) {
    await change('discard', selection, control, 'discarded');
  }
});

async function change(path, selection, control, verb) {
  control.disabled = true;
  try {
    const result = await post(path, selection);
    byId('detail').close();
    toast(`${plural(result.count, 'message')} ${verb}`);
    return result;
  } finally {
    control.disabled = false;
    loadGroups();
  }
}

function reporting(action) {
  return (...parameters) => action(...parameters).catch(failure => toast(failure.message, 'bad'));
}

let typing;
byId('search').oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(loadGroups, 300);
};
byId('search').onsubmit = event => event.preventDefault();
byId('detail').onclick = event => {
  if (event.target === event.currentTarget && event.offsetX < 0) event.target.close();
};
