const TOKEN = 'outbox-token';

export const rememberToken = token => sessionStorage.setItem(TOKEN, token);
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** Calls the API for the outbox in the page's address, and throws an error with the server's words and status. */
export async function request(method, path, parameters = {}) {
  const all = {outbox: new URLSearchParams(location.search).get('outbox'), ...parameters};
  const query = new URLSearchParams(Object.entries(all).filter(([, value]) => value != null));
  const headers = {'X-Requested-With': 'dashboard'};
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  // A sidecar that hangs must not leave old numbers looking live.
  const signal = path === 'state' ? AbortSignal.timeout(10000) : undefined;
  const response = await fetch(`api/${path}?${query}`, {method, headers, signal}).catch(() => {
    throw new Error('The sidecar does not answer.');
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), {status: response.status});
  return response;
}

export const get = async (path, parameters) => (await request('GET', path, parameters)).json();
export const post = async (path, parameters) => (await request('POST', path, parameters)).json();
