// Numbers and times in words.
export const UNKNOWN = 'unknown';

let clockOffsetMillis = 0;
let countCap = Infinity;

/** Times are judged by the sidecar's clock, since the browser's may be wrong. */
export function setScale(offsetMillis, cap) {
  clockOffsetMillis = offsetMillis;
  countCap = cap;
}

export const now = () => Date.now() + clockOffsetMillis;

export const number = value =>
  value == null ? UNKNOWN : value.toLocaleString('en-US', {maximumFractionDigits: value < 10 ? 1 : 0});

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** For a count that the database stops at the cap. */
export const capped = (count, suffix = ' or more') => number(count) + (count >= countCap ? suffix : '');

export const cappedPlural = (count, noun) => `${capped(count)} ${noun}${count === 1 ? '' : 's'}`;

export const queuesAndBindings = (queues, bindings) =>
  [[queues, 'queue'], [bindings, 'binding']].filter(([all]) => all.length > 0).map(([all, noun]) => plural(all.length, noun)).join(' and ');

export function duration(seconds) {
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${number(seconds < 1 ? seconds : Math.round(seconds / size))} ${unit}`;
}

/** In the largest unit that needs no rounding. */
export function exactDuration(seconds) {
  const millis = Math.round(seconds * 1000);
  const units = [[86400000, 'd'], [3600000, 'h'], [60000, 'min'], [1000, 's'], [1, 'ms']];
  const [size, unit] = units.find(([size]) => millis % size === 0);
  return `${millis / size}\u00a0${unit}`;
}

const secondsUntil = time => Math.round((Date.parse(time) - now()) / 1000);

export const ago = time => secondsUntil(time) > -2 ? 'just now' : `${duration(-secondsUntil(time))} ago`;
export const soon = time => secondsUntil(time) < 1 ? 'any moment' : `in ${duration(secondsUntil(time))}`;

/** In the browser's time zone, which it names. */
export const exactTime = time => new Date(time).toLocaleString('en-GB', {
  year: 'numeric', month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit',
  fractionalSecondDigits: 3, timeZoneName: 'short',
});

export const firstLine = text => text?.split('\n')[0];

/** An error without the package of its exception, which would push the words out of sight. */
export const shortError = text => firstLine(text)?.replace(/^(?:[a-z#][\w#]*\.)+(?=[A-Z])/, '');

export const exchangeName = name => name || '(default exchange)';
export const destination = ({exchange, routingKey}) => `${exchangeName(exchange)} → ${routingKey || '(no routing key)'}`;
