// The payload, properties and headers of a message.
import {html, nothing} from '../lit/lit-html.js';
import {linkHere, parameters} from '../core/address.js';
import {download} from '../core/api.js';
import {fromBase64, hasControls, hexDump, indentedJson, latin1, utf8} from '../core/bytes.js';
import {plural} from '../core/format.js';
import {button, card, facts, muted} from './bits.js';
import {toast} from './toast.js';

const VIEW_NAMES = {json: 'JSON', utf8: 'UTF-8', latin1: 'Latin-1', hex: 'Hex'};

export function payloadCard({payloadBase64, payloadBytes}, address, fileName) {
  const bytes = fromBase64(payloadBase64);
  const cut = bytes.length < payloadBytes;
  const text = utf8(bytes, cut);
  const views = {json: text && indentedJson(text), utf8: text, latin1: latin1(bytes), hex: hexDump(bytes)};
  const possible = Object.keys(views).filter(name => views[name] !== null);
  const best = hasControls(text ?? views.latin1) ? 'hex' : possible[0];
  const chosen = possible.includes(parameters().view) ? parameters().view : best;
  const tab = view => html`<a href=${linkHere({view})} aria-current=${view === chosen}>${VIEW_NAMES[view]}</a>`;
  const save = () => download(address, fileName).catch(failure => toast(failure.message, 'bad'));
  return card(
    html`Payload <span class="note">${plural(payloadBytes, 'byte')}${cut ? '; only the start is shown' : ''}</span>`,
    html`
      <nav class="tabs" aria-label="Show the payload as">${possible.map(tab)}</nav>
      <pre id="payload" class=${chosen} tabindex="0">${views[chosen]}</pre>`,
    button('Download', save));
}

export function headersCard({properties, headers}) {
  const words = name => name[0].toUpperCase() + name.slice(1).replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`);
  const value = field => html`<span class="mono">${field.value}</span> ${field.type === 'text' ? nothing : muted(field.type)}`;
  const all = [...properties.map(field => [words(field.name), field.value]), ...headers.map(field => [field.name, value(field)])];
  return card('Properties and headers', all.length > 0 ? html`<div id="headers">${facts(all)}</div>` : html`<p class="empty">None.</p>`);
}
