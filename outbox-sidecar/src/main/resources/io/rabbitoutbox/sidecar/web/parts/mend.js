// Replaying parked messages with a correction. Only what the operator has changed is sent.
import {html, nothing} from '../lit/lit-html.js';
import {fromBase64, fromHex, hasControls, hex, toBase64, utf8} from '../core/bytes.js';
import {plural} from '../core/format.js';
import {confirmAction} from './dialog.js';
import {groupChoice, messageChoice, replayResult} from './parked-actions.js';

export const mendGroup = (group, text) => mend(groupChoice(group, text), {newExchange: group.exchange}, null);

export function mendMessage(row, content) {
  const contentType = content.properties.find(({name}) => name === 'contentType')?.value;
  mend(messageChoice(row), {newExchange: row.exchange, newRoutingKey: row.routingKey, contentType}, payloadEditor(content));
}

function mend(choice, before, editor) {
  const shown = {newRoutingKey: '', contentType: '', setHeaders: '', removeHeaders: ''};
  for (const [name, value] of Object.entries(before)) shown[name] = value ?? '';
  const input = (label, name) => html`
    <label>${label} <input name=${name} value=${shown[name]} placeholder=${name in before ? nothing : 'unchanged'} autocomplete="off"></label>`;
  confirmAction({
    title: `Mend and replay ${plural(choice.count, 'message')}?`,
    names: choice.names,
    effect: `Each keeps its id and its place in its key, and its original stays readable. ${choice.limit}`,
    fields: html`
      <div class="pair">${input('Exchange', 'newExchange')}${input('Routing key', 'newRoutingKey')}</div>
      ${editor?.field}
      <label>Headers to set, a line each: name=text or name:=42 <textarea name="setHeaders" rows="2" spellcheck="false"></textarea></label>
      <div class="pair">${input('Headers to remove, with commas', 'removeHeaders')}${input('Content type', 'contentType')}</div>`,
    readFields: fields => ({
      ...Object.fromEntries(Object.keys(shown).filter(name => fields[name] !== shown[name]).map(name => [name, fields[name]])),
      payloadBase64: editor?.read(fields.payload),
    }),
    verb: 'Mend and replay',
    request: 'mend',
    values: choice.values,
    ...replayResult(choice, 'mend'),
  });
}

/** A text area has one kind of line break, so a payload is edited as text only if that leaves its other bytes alone. */
function payloadEditor({payloadBase64, payloadBytes}) {
  const bytes = fromBase64(payloadBase64);
  if (bytes.length < payloadBytes) {
    return {field: html`<p class="help">This payload is too large to edit here. The command line can replace it.</p>`, read: () => null};
  }
  const text = utf8(bytes);
  const lines = text?.split(/\r\n?|\n/);
  const lineBreak = ['\n', '\r\n'].find(ending => text !== null && !hasControls(text) && lines.join(ending) === text);
  const shown = lineBreak ? lines.join('\n') : hex(bytes);
  const encode = edited => lineBreak ? new TextEncoder().encode(edited.replaceAll('\n', lineBreak)) : fromHex(edited);
  return {
    field: html`<label>Payload, as ${lineBreak ? 'text' : 'hex'} <textarea name="payload" rows="6" spellcheck="false" .value=${shown}></textarea></label>`,
    read: edited => edited === shown ? null : toBase64(encode(edited)),
  };
}
