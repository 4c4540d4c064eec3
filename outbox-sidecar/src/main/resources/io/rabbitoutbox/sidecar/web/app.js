import {get, hasToken, rememberToken} from './api.js';
import {showCharts} from './charts.js';
import {byId, el, show} from './dom.js';
import {showFlow, showRisks, showTables} from './overview.js';
import {followParked} from './parked.js';

const POLL_MILLIS = 1000;
const main = document.querySelector('main');
const NO_STATE = {tables: null, queues: null, history: [], hasBroker: true};

function showHealth(problems, whenDown) {
  const up = problems.length === 0;
  Object.assign(byId('health'), {textContent: up ? 'Ready' : whenDown, className: `pill ${up ? 'good' : 'bad'}`});
  byId('problems').hidden = up;
  show(byId('problems'), ...problems.map(problem => el('li', {}, problem)));
}

function showChoice({outbox, outboxes, observeOnly}) {
  const several = outboxes.length > 1;
  const select = byId('outbox');
  select.hidden = !several;
  if (select.length === 0) select.append(...outboxes.map(name => new Option(name, name, false, name === outbox)));
  byId('mode').textContent = `${observeOnly ? 'observing' : 'relaying'} ${several ? '' : outbox}`;
}

function askForToken() {
  main.hidden = true;
  byId('login').hidden = false;
  Object.assign(byId('health'), {textContent: 'Locked', className: 'pill'});
  if (hasToken()) byId('login-note').textContent = 'That token was not accepted.';
  byId('token').focus();
}

async function poll() {
  let state = NO_STATE;
  try {
    state = await get('state');
    showChoice(state);
    showHealth(state.problems, 'Not ready');
  } catch (failure) {
    if (failure.status === 401) return askForToken();
    showHealth([failure.message], 'Offline');
  }
  main.hidden = false;
  setTimeout(() => requestAnimationFrame(poll), POLL_MILLIS); // A hidden tab gets no frames, and so rests.
  showRisks(state);
  showFlow(state);
  showCharts(state);
  showTables(state);
  followParked(state.tables);
}

byId('outbox').onchange = event => (location.search = new URLSearchParams({outbox: event.target.value}));
byId('login').onsubmit = event => {
  event.preventDefault();
  rememberToken(byId('token').value);
  byId('login').reset();
  byId('login').hidden = true;
  poll();
};
poll();
