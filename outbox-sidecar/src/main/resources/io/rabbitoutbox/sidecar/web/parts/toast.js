// Says for some seconds what an action did. It lies over the page, and moves nothing.
import {html} from '../lit/lit-html.js';
import {redraw} from '../core/redraw.js';

let shown = {};

export function toast(text, tone = '') {
  clearTimeout(shown.timer);
  shown = {text, tone, timer: setTimeout(hide, tone ? 15000 : 6000)};
  redraw();
}

function hide() {
  shown = {};
  redraw();
}

export const toastArea = () => html`<div id="toast" role="status" class=${shown.text ? `shown ${shown.tone}` : ''}>${shown.text}</div>`;
