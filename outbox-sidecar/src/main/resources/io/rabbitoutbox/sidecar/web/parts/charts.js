// The last ten minutes of an outbox, as small charts.
import {html} from '../lit/lit-html.js';
import {read} from '../core/data.js';
import {UNKNOWN, capped, duration, now, number} from '../core/format.js';

const WIDTH = 300;
const HEIGHT = 48;
const GAP_MILLIS = 30000;

/** The database's own count of writes arrives in bursts, so a rate is taken over some seconds. */
const RATE_MILLIS = 10000;

export function charts({tables, observeOnly}) {
  const history = read('history').data ?? [];
  const series = field => history.map(sample => [sample.at, sample[field]]);
  const live = tables !== null;
  return [
    chart(observeOnly ? 'Written to the outbox, estimated' : 'Published by this relay', rates(history), live, rate => `${number(rate)}/s`),
    chart('Unsent messages', series('pending'), live, capped),
    chart('Longest wait', series('oldestAgeSeconds'), live, duration),
  ];
}

function rates(history) {
  let from = 0;
  return history.slice(1).map((sample, previous) => {
    while (from < previous && sample.at - history[from + 1].at >= RATE_MILLIS) from++;
    const seconds = Math.max(1, (sample.at - history[from].at) / 1000);
    return [sample.at, Math.max(0, sample.moved - history[from].moved) / seconds];
  });
}

function chart(title, points, live, format) {
  const any = points.length > 0;
  const span = any ? Math.max(30000, now() - points[0][0]) : 0;
  const peak = Math.max(0, ...points.map(([, value]) => value));
  const x = at => (WIDTH * (1 - (now() - at) / span)).toFixed(1);
  const y = value => (HEIGHT - 1 - (HEIGHT - 4) * value / Math.max(1, peak)).toFixed(1);
  const curve = run => `M${run.map(([at, value]) => `${x(at)} ${y(value)}`).join('L')}`;
  const runs = withoutGaps(points);
  return html`
    <figure class="card chart">
      <figcaption>${title} <strong>${live && any ? format(points.at(-1)[1]) : UNKNOWN}</strong></figcaption>
      <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none" aria-hidden="true">
        <path class="area" d=${runs.map(run => `${curve(run)}V${HEIGHT}H${x(run[0][0])}Z`).join('')}></path>
        <path class="curve" d=${runs.map(curve).join('')}></path>
      </svg>
      <p><span>${any ? `last ${duration(span / 1000)}` : ''}</span><span>${any ? `peak ${format(peak)}` : ''}</span></p>
    </figure>`;
}

/** A time without readings stays a gap. */
function withoutGaps(points) {
  const runs = [];
  points.forEach((point, i) => {
    if (i === 0 || point[0] - points[i - 1][0] > GAP_MILLIS) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}
