import {byId} from './dom.js';
import {duration, number} from './format.js';

const WIDTH = 300;
const HEIGHT = 60;
const GAP_MILLIS = 30000;

/** The database's own count of writes arrives in bursts, so a rate is taken over some seconds. */
const RATE_MILLIS = 10000;

export function showCharts({history, now, tables, observeOnly}) {
  const series = read => history.map(sample => [sample.at, read(sample)]);
  const live = tables !== null;
  byId('chart-rate').querySelector('.label').textContent = observeOnly ? 'Enqueued, estimated' : 'Published by this relay';
  draw('backlog', series(sample => sample.pending), now, live, number);
  draw('age', series(sample => sample.oldestAgeSeconds), now, live, duration);
  draw('rate', rates(history), now, live, value => `${number(value)}/s`);
}

function rates(history) {
  let from = 0;
  return history.slice(1).map((sample, previous) => {
    while (from < previous && sample.at - history[from + 1].at >= RATE_MILLIS) from++;
    const seconds = Math.max(1, (sample.at - history[from].at) / 1000);
    return [sample.at, Math.max(0, sample.moved - history[from].moved) / seconds];
  });
}

function draw(name, points, now, live, format) {
  const part = selector => byId(`chart-${name}`).querySelector(selector);
  const any = points.length > 0;
  const span = any ? Math.max(30000, now - points[0][0]) : 0;
  const peak = Math.max(0, ...points.map(([, value]) => value));
  const x = at => (WIDTH * (1 - (now - at) / span)).toFixed(1);
  const y = value => (HEIGHT - 1 - (HEIGHT - 4) * value / Math.max(1, peak)).toFixed(1);

  // A time without readings stays a gap.
  const runs = [];
  points.forEach((point, i) => {
    if (i === 0 || point[0] - points[i - 1][0] > GAP_MILLIS) runs.push([]);
    runs.at(-1).push(point);
  });
  const curve = run => `M${run.map(([at, value]) => `${x(at)} ${y(value)}`).join('L')}`;
  part('.curve').setAttribute('d', runs.map(curve).join(''));
  part('.area').setAttribute('d', runs.map(run => `${curve(run)}V${HEIGHT}H${x(run[0][0])}Z`).join(''));
  part('strong').textContent = live && any ? format(points.at(-1)[1]) : '–';
  part('.span').textContent = any ? `last ${duration(Math.round(span / 1000))}` : '';
  part('.peak').textContent = any ? `peak ${format(peak)}` : '';
}
