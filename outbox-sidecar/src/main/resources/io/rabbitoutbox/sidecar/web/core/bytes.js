// Ways to read a payload's bytes.
const BYTES_IN_LINE = 16;

export const fromBase64 = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
export const toBase64 = bytes => btoa(latin1(bytes));
export const latin1 = bytes => Array.from(bytes, byte => String.fromCharCode(byte)).join('');
export const hex = bytes => Array.from(bytes, byte => byte.toString(16).padStart(2, '0')).join(' ');

/** Null unless the bytes are UTF-8. The start of a longer payload may end within a character. */
export function utf8(bytes, isStart = false) {
  try {
    return new TextDecoder('utf-8', {fatal: true, ignoreBOM: true}).decode(bytes, {stream: isStart});
  } catch {
    return null;
  }
}

export const hasControls = text => /[\x00-\x08\x0e-\x1f\x7f-\x9f]/.test(text);

export function fromHex(text) {
  const digits = text.replace(/\s/g, '');
  if (!/^([0-9a-f]{2})*$/i.test(digits)) throw new RangeError('Write each byte as two hex digits.');
  return Uint8Array.from(digits.match(/../g) ?? [], pair => parseInt(pair, 16));
}

export function hexDump(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += BYTES_IN_LINE) {
    const line = bytes.subarray(at, at + BYTES_IN_LINE);
    const letters = latin1(line).replace(/[^ -~]/g, '.');
    lines.push(`${at.toString(16).padStart(4, '0')}  ${hex(line).padEnd(3 * BYTES_IN_LINE)} ${letters}`);
  }
  return lines.join('\n');
}

/** Null unless the text is a JSON object or array. It moves the tokens as they are, since parsing would round numbers. */
export function indentedJson(text) {
  try {
    if (typeof JSON.parse(text) !== 'object') return null;
  } catch {
    return null;
  }
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, 40))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*}|\[\s*]|[{}[\],:]|\s+/g, token => {
    if (token === '{' || token === '[') {
      depth++;
      return token + newLine();
    }
    if (token === '}' || token === ']') {
      depth--;
      return newLine() + token;
    }
    return token === ',' ? token + newLine() : token === ':' ? ': ' : token.trim();
  });
}
