// The app's icon: a dotted way that leads to a pin. One list of shapes makes the SVG and the PNGs.
import { crc32, deflateSync } from "node:zlib";

const GREEN = "#0b6b5d";
const CREAM = "#fffaf0";
const AMBER = "#ffc35c";
// On a square of 100, and inside the circle that a launcher's mask keeps. Later ones lie on top.
const SHAPES = [
  { colour: CREAM, circle: [57, 40, 18] },
  {
    colour: CREAM,
    corners: [
      [42.8, 51],
      [71.2, 51],
      [57, 69.5],
    ],
  },
  { colour: GREEN, circle: [57, 40, 7] },
  { colour: AMBER, circle: [27, 65, 4.6] },
  { colour: AMBER, circle: [37.5, 72.5, 3] },
  { colour: AMBER, circle: [47.5, 75.5, 3] },
];
const SAMPLES = [
  [0.125, 0.375],
  [0.375, 0.875],
  [0.625, 0.125],
  [0.875, 0.625],
];

export function iconSvg() {
  const shapes = SHAPES.map(({ colour, circle, corners }) =>
    circle
      ? `<circle cx="${circle[0]}" cy="${circle[1]}" r="${circle[2]}" fill="${colour}"/>`
      : `<polygon points="${corners.join(" ")}" fill="${colour}"/>`,
  );
  const ground = `<rect width="100" height="100" rx="24" fill="${GREEN}"/>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">${ground}${shapes.join("")}</svg>`;
}

export function iconPng(size) {
  const rowBytes = 1 + size * 3; // a row starts with its filter: none
  const pixels = Buffer.alloc(rowBytes * size);
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      const seen = SAMPLES.map(([dx, dy]) =>
        colourAt(((x + dx) * 100) / size, ((y + dy) * 100) / size),
      );
      for (const [channel, shift] of [16, 8, 0].entries()) {
        const total = seen.reduce((sum, colour) => sum + ((colour >> shift) & 255), 0);
        pixels[y * rowBytes + 1 + x * 3 + channel] = total / seen.length;
      }
    }
  }
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([word(size), word(size), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(pixels)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

function colourAt(x, y) {
  const top = SHAPES.findLast(({ circle, corners }) =>
    circle
      ? (x - circle[0]) ** 2 + (y - circle[1]) ** 2 <= circle[2] ** 2
      : corners.every(([ax, ay], i) => {
          const [bx, by] = corners[(i + 1) % corners.length];
          return (bx - ax) * (y - ay) >= (by - ay) * (x - ax);
        }),
  );
  return Number.parseInt((top?.colour ?? GREEN).slice(1), 16);
}

function chunk(kind, data) {
  const body = Buffer.concat([Buffer.from(kind), data]);
  return Buffer.concat([word(data.length), body, word(crc32(body))]);
}

function word(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
