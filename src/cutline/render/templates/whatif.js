// The what-if: reads the slider and the payoffs, and redraws everything that follows from them.

const data = JSON.parse(document.getElementById("stops").textContent);
const element = (id) => document.getElementById(id);
const slider = element("cutoff");
const picker = element("model");
const byCell = (value) => Object.fromEntries(CELLS.map((cell) => [cell, value(cell)]));
const acting = data.axis.metric === "approval_rate" ? data.words.passing : data.words.flagging;
const STRIDES = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
let position = 0; // the index of the stop on show

const capital = (text) => text[0].toUpperCase() + text.slice(1);

// Every stop of a model. A fixed payoff multiplies a cell's count, and a per-row one the money in it.
function priced(model) {
  const worth = byCell((cell) => element(`worth-${cell}`).valueAsNumber || 0);
  return model.allowed.map((allowed, index) => {
    const counts = byCell((cell) => model.counts[cell][index]);
    counts.unlabelled_passed = model.unlabelled?.passed[index] ?? 0;
    counts.unlabelled_flagged = (model.unlabelled?.all ?? 0) - counts.unlabelled_passed;
    const money = byCell((cell) => worth[cell] * (model.money[cell] ?? model.counts[cell])[index]);
    const share = metrics[data.axis.metric](counts);
    return { index, allowed, counts, money, share, profit: total(money), accuracy: metrics.accuracy(counts) };
  });
}

// Among equals, the stop that flags fewest wins.
function peak(stops, key) {
  const ahead = (a, b) => a[key] - b[key] || flagged(b.counts) - flagged(a.counts);
  return stops.reduce((best, stop) => (ahead(stop, best) > 0 ? stop : best));
}

function rule(model, { index, counts }) {
  const { passing, flagging } = data.words;
  if (flagged(counts) === 0) return `${capital(passing.do)} everyone.`;
  if (passed(counts) === 0) return `${capital(flagging.do)} everyone.`;
  if (!model.cutoff) return `Decide as in ${model.label}.`;
  return `${capital((model.safer ? passing : flagging).do)} when ${model.label} is ${model.cutoff[index]} or more.`;
}

function lesson(stops, paid) {
  const [accurate, rich] = [peak(stops, "accuracy"), peak(stops, "profit")];
  const at = (stop) => `${figures.percent(stop.share)} ${acting.done}`;
  if (!paid) return `Accuracy peaks at ${at(accurate)}. Enter what each outcome is worth, and see where profit peaks.`;
  if (accurate.profit === rich.profit) return `With these payoffs, accuracy and profit both peak at ${at(accurate)}.`;
  return (
    `Profit peaks at ${at(rich)}${rich.allowed ? "" : ", outside the limits,"} and accuracy at ${at(accurate)}. ` +
    `Accuracy counts every mistake alike, whatever it costs, so following it would give up ` +
    `${figures.money(rich.profit - accurate.profit)}.`
  );
}

const WIDTH = 340, PANEL = 104, SIDE = 6;
const across = (share) => SIDE + (share / slider.max) * (WIDTH - 2 * SIDE);

function draw(tag, attributes, text = "") {
  const shape = document.createElementNS(element("peaks").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  element("peaks").append(shape);
}

function label(text, x, y, style = "") {
  const anchor = x < 0.2 * WIDTH ? "start" : x > 0.8 * WIDTH ? "end" : "middle";
  draw("text", { x, y, "text-anchor": anchor, class: style }, text);
}

function panel(stops, now, { key, style, colour }, top) {
  const best = peak(stops, key);
  const floor = Math.min(...stops.map((stop) => stop[key]));
  const low = Math.min(now[key], best[key] > 0 ? Math.max(floor, -best[key]) : floor);
  const up = (value) => top + PANEL - 8 - ((value - low) / (best[key] - low || 1)) * (PANEL - 38);
  const frame = `inset(${top}px 0 calc(100% - ${top + PANEL}px) 0) view-box`;
  const points = stops.map((stop) => `${across(stop.share)},${up(stop[key])}`).join(" ");
  draw("line", { x1: SIDE, x2: WIDTH - SIDE, y1: top + PANEL, y2: top + PANEL, class: "axis" });
  draw("line", { x1: across(now.share), x2: across(now.share), y1: up(now[key]), y2: top + PANEL, class: "cursor" });
  draw("polyline", { points, stroke: colour, style: `clip-path: ${frame}` });
  draw("circle", { cx: across(best.share), cy: up(best[key]), r: 3, fill: "white", stroke: colour });
  draw("circle", { cx: across(now.share), cy: up(now[key]), r: 4, fill: colour, stroke: "white" });
  label(`${key} peaks at ${style(best[key])}`, across(best.share), up(best[key]) - 8, "peak");
}

function chart(model, stops, now, paid) {
  const panels = [
    { key: "profit", style: figures.money, colour: model.colour },
    { key: "accuracy", style: figures.percent, colour: "#5c6670" },
  ].slice(paid ? 0 : 1);
  const bottom = panels.length * PANEL;
  element("peaks").replaceChildren();
  element("peaks").setAttribute("viewBox", `0 0 ${WIDTH} ${bottom + 30}`);
  panels.forEach((each, place) => panel(stops, now, each, place * PANEL));
  for (const part of [0, 0.2, 0.4, 0.6, 0.8, 1]) {
    const share = part * slider.max;
    label(`${significant(100 * share, 3)}%`, across(share), bottom + 12);
  }
  label(data.axis.label, WIDTH / 2, bottom + 26);
}

function update() {
  const model = data.models[picker.selectedIndex];
  const every = priced(model);
  slider.max = peak(every, "profit").share > data.axis.reach ? 1 : data.axis.reach; // a new peak stays in view
  const stops = every.filter((stop) => stop.share <= slider.max);
  position = Math.max(0, Math.min(position, stops.length - 1));
  const now = stops[position];
  const paid = every.some((stop) => stop.profit !== 0);
  for (const cell of CELLS) {
    element(`count-${cell}`).textContent = figures.count(now.counts[cell]);
    element(`money-${cell}`).textContent = now.money[cell] ? `= ${figures.money(now.money[cell])}` : "";
  }
  for (const { metric } of data.rates) element(metric).textContent = figures.percent(metrics[metric](now.counts));
  element("profit").textContent = paid ? figures.money(now.profit) : "n/a";
  element("rule").textContent = rule(model, now);
  element("barred").hidden = now.allowed;
  element("lesson").textContent = lesson(every, paid);
  slider.value = now.share;
  slider.setAttribute("aria-valuetext", rule(model, now));
  chart(model, stops, now, paid);
}

function choose() {
  const model = data.models[picker.selectedIndex];
  position = model.start;
  update();
}

function reset() {
  for (const cell of CELLS) element(`worth-${cell}`).value = data.cells[cell].start;
  picker.selectedIndex = data.lead;
  choose();
}

// The slider runs along the chart's axis and settles on the nearest stop. An arrow key moves one stop.
slider.addEventListener("input", () => {
  const gaps = priced(data.models[picker.selectedIndex]).map((stop) => Math.abs(stop.share - slider.valueAsNumber));
  position = gaps.indexOf(Math.min(...gaps));
  update();
});
slider.addEventListener("keydown", (event) => {
  if (!(event.key in STRIDES)) return;
  event.preventDefault();
  position += STRIDES[event.key];
  update();
});
for (const cell of CELLS) element(`worth-${cell}`).addEventListener("input", update);
picker.addEventListener("change", choose);
element("reset").addEventListener("click", reset);
reset();
element("trial").hidden = false;
