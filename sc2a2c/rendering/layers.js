"use strict";
// Shows the feature layers that layers.py packed. Their names are only ever set as textContent.

// Resolves to the values of all the kept steps, end to end.
async function unpackLayer(changes, cells) {
  const packed = Uint8Array.from(atob(changes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const values = new Uint16Array(await new Response(stream).arrayBuffer());
  for (let i = cells; i < values.length; i++) values[i] += values[i - cells];
  return values;
}

function addElement(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A scalar layer's key names only its least and its greatest value.
function addKey(figure, { categorical, key }) {
  const list = addElement(figure, "div", { className: "key" });
  const shown = categorical || key.length < 3 ? key : [key[0], key.at(-1)];
  shown.forEach(([, colour, name], place) => {
    if (place && !categorical) list.append("to");
    const entry = addElement(list, "span", { textContent: name });
    entry.style.borderColor = colour;
  });
  if (!key.length) list.append("always 0");
}

// Resolves to a function that paints one of the kept steps.
async function addLayer(parent, plane, size) {
  const figure = addElement(parent, "figure");
  const canvas = addElement(figure, "canvas", { width: size, height: size, ariaLabel: plane.name, role: "img" });
  addElement(figure, "div", { textContent: plane.name.replaceAll("_", "_\u200b") }); // which may wrap there
  const where = addElement(figure, "div", { className: "where", textContent: plane.where });
  addKey(figure, plane);
  const cells = size * size;
  const values = await unpackLayer(plane.changes, cells);
  const image = new ImageData(size, size);
  const rgba = (colour) => [...[1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16)), 255];
  const colours = new Map(plane.key.map(([value, colour]) => [value, rgba(colour)]));
  const clear = [0, 0, 0, 0];
  let [shown, pointed] = [0, null];
  const tell = () => {
    where.textContent = pointed ? `${pointed.join(", ")}: ${values[shown * cells + pointed[1] * size + pointed[0]]}` : plane.where;
  };
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    pointed = [offsetX, offsetY].map((offset) => Math.min(size - 1, Math.max(0, Math.floor((offset / canvas.clientWidth) * size))));
    tell();
  };
  canvas.onpointerleave = () => {
    pointed = null;
    tell();
  };
  return (kept) => {
    shown = kept;
    for (let i = 0; i < cells; i++) image.data.set(colours.get(values[kept * cells + i]) ?? clear, 4 * i);
    canvas.getContext("2d").putImageData(image, 0, 0);
    tell();
  };
}

// Resolves to a function that shows what the agent read at a step, and returns which step that is.
async function addLayers(parent, { steps, size, stride, planes }) {
  const painters = await Promise.all(planes.map((plane) => addLayer(parent, plane, size)));
  let shown = -1;
  return (step) => {
    const kept = Math.floor(Math.min(step, steps - 1) / stride); // it reads nothing after its last action
    if (kept !== shown) painters.forEach((paint) => paint(kept));
    shown = kept;
    return kept * stride;
  };
}
