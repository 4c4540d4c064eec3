// Asks for the token. The address stays, so a link leads to its page afterwards.
import {html} from '../lit/lit-html.js';
import {operatorName, rememberName, signIn, wasRefused} from '../core/session.js';

export const signInPage = () => html`
  <form id="sign-in" class="card" @submit=${submit}>
    <h1 class="brand"><img src="icon.svg" alt="">Rabbit Outbox</h1>
    <label>Token <input id="token" name="token" type="password" autocomplete="current-password" pattern="[ -ÿ]+" required autofocus></label>
    <label>Your name, for the log of actions <input id="name" name="by" maxlength="60" .value=${operatorName()}></label>
    <p class="failure" role="alert">${wasRefused() ? 'That token was not accepted.' : ''}</p>
    <button class="primary">Sign in</button>
    <p class="help">The token is the sidecar’s <code>http.token</code>. This tab keeps it until you sign out or close it.</p>
  </form>`;

function submit(event) {
  event.preventDefault();
  const fields = new FormData(event.target);
  rememberName(fields.get('by'));
  signIn(fields.get('token'));
}
