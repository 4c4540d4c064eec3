// Every change goes through this dialog. What it names is fixed when it opens, and that alone is sent, once.
import {html, nothing} from '../lit/lit-html.js';
import {keyed} from '../lit/directives/keyed.js';
import {parameters} from '../core/address.js';
import {endpoint, getPatiently, post} from '../core/api.js';
import {readAgain} from '../core/data.js';
import {redraw} from '../core/redraw.js';
import {operatorName, rememberName} from '../core/session.js';
import {releaseRows} from '../core/steady.js';
import {facts} from './bits.js';
import {toast} from './toast.js';

let open = null;

/**
 * - `title` asks the question, `names` are the facts of what is acted on, and `effect` says what will happen.
 * - `request` and `values` are sent. `fields` are more inputs, and `readFields` turns the form into more values.
 * - `done` turns the answer into words, and `next` may follow it up.
 */
export function confirmAction(action) {
  open = {...action, outbox: parameters().outbox, once: crypto.getRandomValues(new Uint32Array(4)).join('-')};
  redraw();
  queueMicrotask(() => element().showModal());
}

/** Has the sidecar count first. `describe` makes the action from its answer. */
export async function confirmCounted(request, values, describe) {
  const address = location.href;
  const slow = setTimeout(() => toast('Counting…'), 500);
  try {
    const counted = await getPatiently(endpoint(request, values));
    if (location.href === address && !element()?.open) confirmAction(describe(counted));
  } catch (failure) {
    toast(failure.message, 'bad');
  } finally {
    clearTimeout(slow);
  }
}

export function closeDialog() {
  element()?.close();
  open = null;
  redraw();
}

const element = () => document.querySelector('dialog');

export const dialog = () => html`
  <dialog aria-labelledby="question" @close=${() => element().open || closeDialog()}>
    ${open ? keyed(open, form(open)) : nothing}
  </dialog>`;

const form = action => html`
  <form @submit=${event => submit(event, action)}>
    <h2 id="question">${action.title}</h2>
    ${facts([['Outbox', action.outbox], ...action.names])}
    <p>${action.effect}</p>
    <fieldset ?disabled=${action.busy}>
      ${action.fields}
      <div class="pair">
        <label>Your name, for the log <input name="by" maxlength="60" .value=${operatorName()}></label>
        <label>Reason (optional) <input name="reason" maxlength="500" autocomplete="off"></label>
      </div>
    </fieldset>
    <p class="failure" role="alert">${action.failure}</p>
    <div class="actions">
      <button type="button" autofocus @click=${event => event.detail > 1 || closeDialog()}>
        ${action.busy ? 'Go on in the background' : 'Close'}
      </button>
      <button class=${action.dangerous ? 'primary danger' : 'primary'} ?disabled=${action.busy || action.outdated}
          @click=${event => event.detail > 1 && event.preventDefault()}>
        ${action.busy ? 'Working…' : action.verb}
      </button>
    </div>
  </form>`;

async function submit(event, action) {
  event.preventDefault();
  if (action.busy) return;
  const fields = Object.fromEntries(new FormData(event.target));
  rememberName(fields.by);
  Object.assign(action, {busy: true, failure: null});
  redraw();
  try {
    const values = {...action.values, ...action.readFields?.(fields), by: fields.by, reason: fields.reason};
    const answer = await post(endpoint(action.request, {outbox: action.outbox}), {...values, once: action.once});
    await readAgain();
    toast(action.done(answer));
    if (open === action) finish(action, answer, values);
  } catch (failure) {
    fail(action, failure);
  }
}

function finish(action, answer, values) {
  closeDialog();
  releaseRows();
  document.querySelector('main').focus({preventScroll: true});
  action.next?.(answer, values);
}

function fail(action, failure) {
  const refused = failure instanceof RangeError || failure.status < 500;
  const text = refused ? failure.message : `${failure.message} Some or all of it may have been done; check before you repeat it.`;
  Object.assign(action, {busy: false, failure: text, outdated: failure.status === 409});
  // A mistake in the form did nothing, so the corrected form is a new request.
  if (failure.status === 400) action.once += '-again';
  if (open !== action) toast(text, 'bad');
  readAgain();
  redraw();
}
