// The picture of the flow and the tables of queues, relays and held keys. What is not known shows as a dash, not as 0.
import {button, byId, el, pill, show, table} from './dom.js';
import {ago, causeName, firstLine, number, plural} from './format.js';
import {openDetail} from './parked.js';

const sum = (queues, field = 'messages') => queues.reduce((total, queue) => total + queue[field], 0);

export function showFlow({tables, queues, countCap}) {
  const capped = count => number(count) + (count >= countCap ? '+' : '');
  const node = (id, count, tone = '', format = number) => {
    const element = byId(`node-${id}`);
    element.querySelector('.count').textContent = count == null ? '–' : format(count);
    element.setAttribute('class', `node ${count == null ? '' : tone}`);
  };
  const inBroker = (test, field) => {
    const found = queues?.filter(test) ?? [];
    return found.length === 0 ? null : sum(found, field);
  };
  const relays = tables?.relays.filter(relay => relay.connected).length;
  const work = inBroker(queue => queue.role === 'work');
  const consumers = inBroker(queue => queue.role === 'work', 'consumers');
  node('outbox', tables?.pending, tables?.oldestAgeSeconds > 60 ? 'warn' : '', capped);
  node('scheduled', tables?.scheduled, '', capped);
  node('relays', relays, relays === 0 ? 'bad' : '');
  node('exchanges', inBroker(queue => queue.role === 'rung' && queue.ofExchange));
  node('work', work);
  node('consumers', consumers, consumers === 0 && work > 0 ? 'bad' : '');
  node('rungs', inBroker(queue => ['rung', 'due'].includes(queue.role) && !queue.ofExchange));
  for (const role of ['capture', 'dead']) {
    const count = inBroker(queue => queue.role === role);
    node(role, count, count > 0 ? 'warn' : '');
  }
  node('parked', tables?.parked, tables?.parked > 0 ? 'warn' : '', capped);
  byId('causes').textContent = Object.entries(tables?.parkedByCause ?? {})
    .filter(([, count]) => count > 0)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 5)
    .map(([cause, count]) => `${capped(count)} ${causeName(cause)}`)
    .join(' · ');
}

export function showRisks({review}) {
  const risks = review?.risks ?? [];
  byId('risks').hidden = risks.length === 0;
  show(byId('risks'), ...risks.map(({severe, subject, detail, fix}) =>
    el('li', {}, pill(severe ? 'danger' : 'warning', severe ? 'bad' : 'warn'), ' ', el('strong', {}, subject), `: ${detail} ${fix}`)));
}

export function showTables({tables, queues, hasBroker, review}) {
  const unknown = text => el('p', {className: 'empty'}, text);
  const noReading = 'There is no fresh reading.';
  show(byId('queues'), queues ? queueTable(queues, review?.unacknowledged) : unknown(hasBroker ? noReading : 'Set amqp.uri to see the queues.'));
  show(byId('relays'), tables ? relayTable(tables.relays) : unknown(noReading));
  show(byId('held'), tables ? heldTable(tables.heldKeys) : unknown(noReading));
  byId('held-note').textContent = tables?.held > 0 ? `${plural(tables.held, 'message')} held by subscriptions` : '';
}

function queueTable(queues, unacknowledged) {
  const family = (head, role) =>
    queues.filter(queue => queue.owner === head.owner && queue.ofExchange === head.ofExchange && queue.role === role);
  const rung = queue => pill(`${queue.name.split('.').at(-1)}: ${number(queue.messages)}`, queue.messages > 0 ? 'warn' : '');
  const orDash = (items, read) => (items.length === 0 ? null : read(items));
  return table([
    ['Queue', head => head.name],
    ['Waiting', head => number(head.messages), 'right'],
    ...(unacknowledged ? [['Unacked', head => Object.hasOwn(unacknowledged, head.name) ? number(unacknowledged[head.name]) : null, 'right']] : []),
    ['Consumers', head => number(head.consumers), 'right'],
    ['Rungs', head => orDash([...family(head, 'rung'), ...family(head, 'due')], rungs => rungs.map(rung))],
    ['Dead', head => orDash(family(head, 'dead'), dead => number(sum(dead))), 'right'],
  ], ['work', 'capture'].flatMap(role => queues.filter(queue => queue.role === role)), 'None is known. Name some in watch.queues.');
}

function relayTable(relays) {
  const state = ({connected, partitions}) =>
    !connected ? pill('no broker', 'bad') : partitions.length > 0 ? pill('leading', 'good') : pill('standby');
  return table([
    ['Name', relay => el('span', {className: 'clip name', title: relay.name}, relay.name)],
    ['State', state],
    ['Partitions', relay => relay.partitions.map(partition => `#${partition}`).join(' ') || null, 'right'],
  ], relays, 'No relay is running.');
}

function heldTable(keys) {
  const inspect = id => button(`parked #${id}`, 'link', () => openDetail(id));
  return table([
    ['Key', key => key.orderingKey, 'mono'],
    ['Held by', key => key.subscription ?? 'the relay'],
    ['Since', key => ago(key.since)],
    ['Waiting', key => number(key.waiting), 'right'],
    ['Waits for', key => key.parkedId ? inspect(key.parkedId) : key.error ? `attempt ${key.attempts + 1}` : 'catching up'],
    ['Error', key => firstLine(key.error), 'mono'],
  ], keys, 'No key is held up.');
}
