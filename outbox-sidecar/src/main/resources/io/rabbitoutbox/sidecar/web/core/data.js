// Keeps fresh whatever the present page reads. A source has `data`, or an `error`, or neither before its first answer.
// It never keeps old data after a failure, so what is unknown cannot pass for known.
import {endpoint, get} from './api.js';
import {redraw} from './redraw.js';

const RETRY_MILLIS = 1000;
const LONGEST_PAUSE_MILLIS = 10000;

/** A slow request is repeated more rarely, since it is slow when the database can least afford it. */
const PAUSE_FACTOR = 10;

const sources = new Map();

/** Why requests to the database will fail, if that is known. They can take seconds to find it out themselves. */
let outage;

export function read(name, values = {}, periodMillis = 1000) {
  const address = endpoint(name, values);
  if (!sources.has(address)) {
    sources.set(address, {name, address, periodMillis, turn: 0, error: outage});
    load(sources.get(address));
  }
  return Object.assign(sources.get(address), {wasRead: true});
}

/** When the database goes or returns, the sources need not wait for their next turn. */
export function noteOutage(isOut) {
  if (isOut === Boolean(outage)) return;
  outage = isOut ? new Error('The database does not answer.') : undefined;
  for (const source of sources.values()) {
    if (outage && source.name !== 'state') Object.assign(source, {data: undefined, error: outage});
    load(source);
  }
}

/** Forgets the sources that have not been read since the last call. */
export function dropUnread() {
  for (const source of sources.values()) {
    if (!source.wasRead) {
      cancel(source);
      sources.delete(source.address);
    }
    source.wasRead = false;
  }
}

export const readAgain = () => Promise.all([...sources.values()].map(load));

/** Ignores the answer that is on its way, which may be from before a change. */
function cancel(source) {
  clearTimeout(source.timer);
  return ++source.turn;
}

async function load(source) {
  const turn = cancel(source);
  const start = performance.now();
  const [data, error] = await get(source.address).then(answer => [answer], failure => [undefined, failure]);
  if (turn !== source.turn) return;
  Object.assign(source, {data, error, receivedAt: Date.now()});
  // A hidden tab rests until it is shown again.
  source.timer = setTimeout(() => document.hidden || load(source), pause(source, performance.now() - start));
  redraw();
}

function pause({data, error, periodMillis}, tookMillis) {
  if (error) return RETRY_MILLIS;
  if (data.counting) return 0;
  return Math.max(periodMillis, Math.min(LONGEST_PAUSE_MILLIS, PAUSE_FACTOR * tookMillis));
}
