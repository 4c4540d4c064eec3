export const number = value => value.toLocaleString('en-US', {maximumFractionDigits: value < 10 ? 1 : 0});
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
export const firstLine = text => text?.split('\n')[0];
export const causeName = cause => cause.replace('_', ' ');

export function duration(seconds) {
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${number(seconds / size)} ${unit}`;
}

export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 120 ? 'just now' : `${duration(seconds)} ago`;
}
