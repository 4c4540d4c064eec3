// Calls the sidecar. A failure is an error with the sidecar's own words and, if it answered, its status.
import {parameters, query} from './address.js';
import {askForToken, token} from './session.js';

/** A sidecar or a database that hangs must not leave old numbers looking live. */
const READ_LIMIT_MILLIS = 8000;

/** The address of a request, for the present outbox unless the values name another. */
export const endpoint = (name, values = {}) => `api/${name}?${query({outbox: parameters().outbox, ...values})}`;

export async function get(address) {
  const response = await send(address, {signal: AbortSignal.timeout(READ_LIMIT_MILLIS)});
  return response.json();
}

export const getPatiently = async address => (await send(address, {})).json();

export async function post(address, values) {
  const response = await send(address, {method: 'POST', body: query(values)});
  return response.json();
}

export async function download(address, fileName) {
  const href = URL.createObjectURL(await (await send(address, {})).blob());
  Object.assign(document.createElement('a'), {href, download: fileName}).click();
  URL.revokeObjectURL(href);
}

async function send(address, options) {
  const headers = {'X-Requested-With': 'dashboard'};
  if (token() !== null) headers.Authorization = `Bearer ${token()}`;
  const response = await fetch(address, {...options, headers}).catch(failure => {
    throw new Error(failure.name === 'TimeoutError' ? 'No answer came in time.' : 'The sidecar does not answer.');
  });
  if (response.status === 401) askForToken();
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), {status: response.status});
  return response;
}
