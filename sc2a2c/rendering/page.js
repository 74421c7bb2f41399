"use strict";
// The player. Its picture follows painter.py. Text from the replay is only ever set as textContent.
const byId = (id) => document.getElementById(id);
const replay = JSON.parse(byId("data").textContent);
const { scenes, colours, agent } = replay;
const lastStep = scenes.length - 1;
const [viewLeft, viewTop, viewRight, viewBottom] = replay.view;
const pen = byId("game").getContext("2d");
const scale = 1800 / Math.max(viewRight - viewLeft, viewBottom - viewTop);
let time = 0; // in steps
let playingSince = null;

function figuresAt(step) {
  const named = (row) => Object.fromEntries(replay.figureFields.map((name, i) => [name, row[i]]));
  return scenes[Math.min(step, lastStep)].figures.map(named);
}

function between(step, fraction) {
  const later = new Map(figuresAt(step + 1).map((figure) => [figure.identity, figure]));
  return figuresAt(step).map((figure) => {
    const to = later.get(figure.identity) ?? figure;
    const [across, down] = [to.x - figure.x, to.y - figure.y];
    const share = Math.hypot(across, down) <= replay.stride ? fraction : 0;
    const turn = Math.atan2(Math.sin(to.facing - figure.facing), Math.cos(to.facing - figure.facing));
    const [x, y] = [figure.x + across * share, figure.y + down * share];
    return { ...figure, x, y, facing: figure.facing + turn * share, goal: to.goal ?? figure.goal };
  });
}

function draw(trace, fill, stroke, width = 0.06) {
  pen.beginPath();
  trace();
  if (fill) {
    pen.fillStyle = fill;
    pen.fill();
  }
  if (stroke) {
    [pen.strokeStyle, pen.lineWidth] = [stroke, width];
    pen.stroke();
  }
}
const circle = (x, y, radius, ...look) => draw(() => pen.arc(x, y, radius, 0, 2 * Math.PI), ...look);
const polygon = (points, ...look) => draw(() => points.forEach((p) => pen.lineTo(...p)), ...look);
const line = (from, to, colour, width) => polygon([from, to], null, colour, width);

// Returns a function that lays one of the planes over a square of the world.
function overlay(planes, colour) {
  const opacities = atob(planes.data);
  const cells = planes.size ** 2;
  const canvas = Object.assign(document.createElement("canvas"), { width: planes.size, height: planes.size });
  const image = new ImageData(planes.size, planes.size);
  const rgb = [1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16));
  return (step, x, y, width) => {
    for (let i = 0; i < cells; i++) image.data.set([...rgb, opacities.charCodeAt(step * cells + i)], 4 * i);
    canvas.getContext("2d").putImageData(image, 0, 0);
    pen.drawImage(canvas, x, y, width, width);
  };
}
const paintFog = replay.fog && overlay(replay.fog, "#000000");
const paintHeat = agent && overlay(agent.heat, colours.heat);

function paintGround() {
  const [left, top, right, bottom] = replay.playable;
  draw(() => pen.rect(viewLeft, viewTop, viewRight - viewLeft, viewBottom - viewTop), colours.night);
  const outline = () => pen.rect(left, top, right - left, bottom - top);
  draw(outline, colours.ground);
  for (let x = left; x < right; x += 2) line([x, top], [x, bottom], colours.grid, 0.04);
  for (let y = top; y < bottom; y += 2) line([left, y], [right, y], colours.grid, 0.04);
  draw(outline, null, colours.edge, 0.08);
}

function paintBody({ shape, colour, x, y, radius, facing, selected, carrying }) {
  if (selected) circle(x, y, radius + 0.13, null, colours.selected);
  if (shape === "ring") {
    for (const share of [1, 0.66, 0.33]) circle(x, y, radius * share, null, colour, 0.12);
  } else if (shape === "building") {
    const half = 0.82 * radius;
    draw(() => pen.roundRect(x - half, y - half, 2 * half, 2 * half, 0.4 * half), colour, colours.night);
  } else if (shape === "disc") {
    circle(x, y, radius, colour, colours.night, 0.03);
    const nose = [x + radius * Math.cos(facing), y + radius * Math.sin(facing)];
    line([x, y], nose, colours.night, 0.1);
    if (carrying) circle(...nose, 0.16, colours.mineral);
  } else {
    const [wide, tall] = (shape === "field" ? [0.9, 0.45] : [0.55, 0.85]).map((share) => share * radius);
    polygon([[x - wide, y], [x, y - tall], [x + wide, y], [x, y + tall]], colour);
  }
}

function paintBars({ x, y, radius, health, progress }) {
  const [left, width] = [x - 0.9 * radius, 1.8 * radius];
  const healthColour = health > 0.5 ? colours.healthy : colours.hurt;
  for (const [share, colour, at] of [[health, healthColour, y - radius - 0.14], [progress, colours.text, y + radius]]) {
    if (share <= 0) continue;
    line([left, at], [left + width, at], colours.night, 0.13);
    line([left, at], [left + width * share, at], colour, 0.11);
  }
}

function paintGame(step, fraction) {
  const scene = scenes[step];
  const figures = between(step, fraction);
  pen.setTransform(scale, 0, 0, scale, -viewLeft * scale, -viewTop * scale);
  paintGround();
  if (paintFog) {
    paintFog(step, 0, 0, replay.span);
    draw(() => pen.rect(...scene.camera, replay.screenWidth, replay.screenWidth), null, colours.faint);
  }
  if (paintHeat && byId("heat").checked && step < lastStep) paintHeat(step, ...scene.camera, replay.screenWidth);
  for (const { x, y, goal } of figures) if (goal) line([x, y], goal, colours.order, 0.03);
  figures.forEach(paintBody);
  figures.forEach(paintBars);
  for (const pair of scene.shots) {
    const [from, to] = pair.map((identity) => figures.find((figure) => figure.identity === identity));
    const along = (share) => [from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share];
    line(along(0.6 * fraction + 0.1), along(0.6 * fraction + 0.4), colours.shot, 0.07);
  }
  if (scene.click) circle(...scene.click, 0.45 - 0.3 * fraction, null, colours.click, 0.05);
}

function paintCurves(step) {
  const { width, height } = byId("curve");
  const plot = byId("curve").getContext("2d");
  const all = [0, ...agent.returns, ...(agent.values ?? [])];
  const [low, high] = [Math.min, Math.max].map((pick) => all.reduce((a, b) => pick(a, b)));
  const at = (i, value) => [(i / lastStep) * width, height - 10 - ((value - low) / (high - low || 1)) * (height - 20)];
  const trace = (points, colour) => {
    plot.beginPath();
    points.forEach((point) => plot.lineTo(...point));
    [plot.strokeStyle, plot.lineWidth] = [colour, 2.5];
    plot.stroke();
  };
  plot.fillStyle = colours.ground;
  plot.fillRect(0, 0, width, height);
  trace([at(0, 0), at(lastStep, 0)], colours.edge);
  trace(agent.returns.map((value, i) => at(i, value)), byId("return").style.color);
  trace((agent.values ?? []).map((value, i) => at(i, value)), byId("value").style.color);
  trace([at(step, low), at(step, high)], colours.text);
}

function showAgent(step) {
  const rows = agent.functions[step].map(([name, probability]) => {
    const row = document.createElement("div");
    const percent = 100 * probability;
    row.className = name === scenes[step].action ? "line taken" : "line";
    row.style.background = `linear-gradient(to right, #24548f ${percent}%, ${colours.ground} ${percent}%)`;
    for (const text of [name, `${percent.toFixed(1)}%`]) {
      row.appendChild(document.createElement("span")).textContent = text;
    }
    return row;
  });
  byId("functions").replaceChildren(...rows);
  const logProb = agent.logProbs[step];
  byId("log-prob").textContent =
    logProb === null ? "This agent cannot take this action." : `Log-probability of the action: ${logProb.toFixed(2)}`;
  byId("value").textContent = agent.values ? `value ${agent.values[step]?.toFixed(2)}` : "no critic";
  byId("return").textContent = `return ${agent.returns[step].toFixed(2)}`;
  paintCurves(step);
}

function show(newTime) {
  time = Math.min(Math.max(newTime, 0), lastStep);
  const step = Math.floor(time);
  const { score, seconds, action, stock } = scenes[step];
  paintGame(step, time - step);
  byId("score").textContent = `score ${score}`;
  byId("clock").textContent = `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
  byId("action").textContent = `step ${step} of ${lastStep} · ${action || "end"}`;
  byId("stock").textContent = stock;
  byId("scrubber").value = step;
  if (agent) showAgent(Math.min(step, lastStep - 1));
}

function setPlaying(playing) {
  if (playing && time >= lastStep) show(0);
  playingSince = playing ? performance.now() : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function seek(step) {
  setPlaying(false);
  show(step);
}

function tick() {
  if (playingSince !== null) {
    const now = performance.now();
    show(time + (((now - playingSince) / 1000) * byId("speed").value) / scenes[1].seconds);
    playingSince = now;
    if (time >= lastStep) setPlaying(false);
  }
  requestAnimationFrame(tick);
}

const keys = {
  " ": () => setPlaying(playingSince === null),
  ArrowLeft: (event) => seek(Math.floor(time) - (event.shiftKey ? 10 : 1)),
  ArrowRight: (event) => seek(Math.floor(time) + (event.shiftKey ? 10 : 1)),
  Home: () => seek(0),
  End: () => seek(lastStep),
  h: () => byId("heat").click(),
};
document.addEventListener("keydown", (event) => {
  const act = keys[event.key] ?? keys[event.key.toLowerCase()];
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act(event);
});
// Or Space would also press whichever control has the focus.
document.addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
byId("play").addEventListener("click", keys[" "]);
byId("scrubber").addEventListener("input", (event) => seek(Number(event.target.value)));
byId("heat").addEventListener("change", () => show(time));
byId("curve").addEventListener("click", (event) => seek(Math.round((event.offsetX / event.target.clientWidth) * lastStep)));

document.title = byId("title").textContent = `${replay.title} (${replay.source})`;
Object.assign(byId("game"), { width: (viewRight - viewLeft) * scale, height: (viewBottom - viewTop) * scale });
byId("scrubber").max = lastStep;
byId("agent").hidden = !agent;
show(Number(location.hash.slice(1)) || 0);
tick();
