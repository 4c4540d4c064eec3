// Lets any module ask for the document to be drawn again. Several requests in one task make one drawing.
let draw;
let asked = false;

export function onRedraw(action) {
  draw = action;
  redraw();
}

export function redraw() {
  if (asked) return;
  asked = true;
  queueMicrotask(() => {
    asked = false;
    draw();
  });
}
