// Sorts the tables, and draws the timeline. Times are in nanoseconds.
"use strict";

// Each row that moves is a tbody, so that a region keeps its entries below it.
function sortBy(heading) {
  const table = heading.closest("table");
  const isNumber = heading.classList.contains("number");
  const current = heading.getAttribute("aria-sort");
  const descends = current ? current === "ascending" : isNumber;
  const cell = (body) => body.rows[0].cells[heading.cellIndex];
  const compare = isNumber
    ? (one, other) => cell(one).dataset.value - cell(other).dataset.value
    : (one, other) => cell(one).textContent.localeCompare(cell(other).textContent, undefined, { numeric: true });
  table.append(...[...table.tBodies].sort((one, other) => (descends ? -1 : 1) * compare(one, other)));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  if (heading) sortBy(heading);
});

const { startup, labels, lanes } = JSON.parse(document.getElementById("timeline-data").textContent);
const canvas = document.getElementById("timeline");
const pen = canvas.getContext("2d");
const NAMES_WIDTH = 170, AXIS_HEIGHT = 20, LANE_HEIGHT = 20;

const palette = getComputedStyle(document.documentElement);
const colourOf = (name) => palette.getPropertyValue(`--${name}`).trim();
const colours = labels.map(([kind]) => colourOf(kind.replace(" ", "-")) || colourOf("data"));
const runEnd = lanes.flatMap((lane) => lane.bars).reduce((end, [start, length]) => Math.max(end, start + length), 1);
let view = [startup < runEnd ? startup : 0, runEnd];
let dragStart = null;

const scale = () => (canvas.clientWidth - NAMES_WIDTH) / (view[1] - view[0]);
const xOf = (time) => NAMES_WIDTH + (time - view[0]) * scale();
const timeAt = (x) => view[0] + (Math.max(x, NAMES_WIDTH) - NAMES_WIDTH) / scale();

// With enough digits to show a difference of `step`.
function showTime(time, step = time / 100) {
  const [unit, size] = time >= 1e9 ? ["s", 1e9] : time >= 1e6 ? ["ms", 1e6] : ["\u00b5s", 1e3];
  return `${(time / size).toFixed(Math.min(9, Math.max(0, Math.ceil(Math.log10(size / (step || size))))))} ${unit}`;
}

function drawAxis() {
  const least = 110 / scale();
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  for (let time = Math.ceil(view[0] / step) * step; time <= view[1]; time += step) {
    pen.fillStyle = colourOf("rule");
    pen.fillRect(Math.round(xOf(time)), 0, 1, canvas.clientHeight);
    pen.fillStyle = colourOf("faint");
    pen.fillText(showTime(time, step), xOf(time) + 4, 12);
  }
}

function drawLane(lane, top) {
  pen.fillStyle = colourOf("ink");
  pen.fillText(lane.name, 0, top + 13, NAMES_WIDTH - 8);
  let drawnTo = -Infinity;
  for (const [start, length, label] of lane.bars) {
    if (start + length < view[0] || start > view[1]) continue;
    const left = Math.max(xOf(start), NAMES_WIDTH), right = Math.min(xOf(start + length), canvas.clientWidth);
    if (right <= drawnTo) continue;
    const width = Math.max(right - left - 0.5, 1);
    drawnTo = left + width;
    pen.fillStyle = colours[label];
    pen.fillRect(left, top + 1, width, LANE_HEIGHT - 3);
    if (width > 40 && pen.measureText(labels[label][1]).width < width - 8) {
      pen.fillStyle = labels[label][0] === "wait" ? colourOf("ink") : "white";
      pen.fillText(labels[label][1], left + 4, top + 13);
    }
  }
}

function draw() {
  canvas.style.height = `${AXIS_HEIGHT + LANE_HEIGHT * lanes.length}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  if (canvas.clientWidth <= NAMES_WIDTH) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  drawAxis();
  lanes.forEach((lane, index) => drawLane(lane, AXIS_HEIGHT + LANE_HEIGHT * index));
}

function describeBarAt(x, y) {
  const bars = lanes[Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT)]?.bars ?? [];
  const [earliest, latest] = [timeAt(x - 1), timeAt(x + 1)];
  const bar = bars.find(([start, length]) => start <= latest && start + length >= earliest);
  return bar ? `${labels[bar[2]][1]}: ${showTime(bar[1])}, from ${showTime(bar[0], bar[1])}` : "";
}

canvas.addEventListener("pointerdown", (event) => (dragStart = event.offsetX));
canvas.addEventListener("pointermove", (event) => {
  document.getElementById("pointed").textContent = describeBarAt(event.offsetX, event.offsetY);
  if (dragStart === null) return;
  draw();
  pen.fillStyle = "#1f6fb230";
  pen.fillRect(dragStart, 0, event.offsetX - dragStart, canvas.clientHeight);
});
for (const ending of ["pointerup", "pointerleave"]) {
  canvas.addEventListener(ending, (event) => {
    if (dragStart === null) return;
    const span = [timeAt(dragStart), timeAt(event.offsetX)].sort((one, other) => one - other);
    if (Math.abs(event.offsetX - dragStart) > 4 && span[1] - span[0] >= 100) view = span;
    dragStart = null;
    draw();
  });
}
canvas.addEventListener("dblclick", () => {
  view = [0, runEnd];
  draw();
});
addEventListener("resize", draw);
draw();
