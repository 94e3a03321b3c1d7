// The what-if's chart: profit and one rate along the slider, with the stretches that the limits forbid.

const WIDTH = 340, PANEL = 104, SIDE = 6;
const across = (at) => SIDE + ((at - slider.min) / (slider.max - slider.min)) * (WIDTH - 2 * SIDE);
const onAxis = (at) => Math.max(SIDE, Math.min(WIDTH - SIDE, across(at)));

function draw(tag, attributes, text = "") {
  const shape = document.createElementNS(element("peaks").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  element("peaks").append(shape);
}

function label(text, x, y, style = "") {
  const half = 2 + 2.5 * text.length;
  if (x < half) draw("text", { x: 0, y, class: style }, text);
  else if (x > WIDTH - half) draw("text", { x: WIDTH, y, "text-anchor": "end", class: style }, text);
  else draw("text", { x, y, "text-anchor": "middle", class: style }, text);
}

// Each stop stands for the stretch that is nearer to it than to its neighbours.
function shade(stops, bottom) {
  const edge = (index) => onAxis(((stops[index - 1] ?? stops[0]).at + (stops[index] ?? stops.at(-1)).at) / 2);
  let start = null, any = false;
  for (const { index, allowed } of stops) {
    if (allowed) continue;
    start ??= edge(index);
    if (stops[index + 1] && !stops[index + 1].allowed) continue;
    const width = edge(index + 1) - start;
    if (width > 0) draw("rect", { x: start, width, y: 0, height: bottom, class: "forbidden" });
    any ||= width > 0;
    start = null;
  }
  return any;
}

function panel({ stops, now, rule }, { key, colour, marked, told }, top) {
  const defined = stops.filter((stop) => Number.isFinite(stop[key]));
  const points = [now, marked, key === "profit" && rule].filter((stop) => stop && Number.isFinite(stop[key]));
  const values = [...defined.filter(inView), ...points].map((stop) => stop[key]);
  const high = Math.max(...values);
  const floor = high > 0 ? Math.max(Math.min(...values), -high) : Math.min(...values); // deep losses flatten a peak
  const low = Math.min(floor, ...points.map((stop) => stop[key]));
  const up = (stop) => top + PANEL - 8 - ((stop[key] - low) / (high - low || 1)) * (PANEL - 38);
  const dot = (stop, r, fill, stroke) => draw("circle", { cx: across(stop.at), cy: up(stop), r, fill, stroke });
  const frame = `inset(${top}px ${SIDE}px calc(100% - ${top + PANEL}px) ${SIDE}px) view-box`;
  draw("line", { x1: SIDE, x2: WIDTH - SIDE, y1: top + PANEL, y2: top + PANEL, class: "axis" });
  if (!values.length) return;
  const line = defined.map((stop) => `${across(stop.at)},${up(stop)}`).join(" ");
  draw("polyline", { points: line, stroke: colour, style: `clip-path: ${frame}` });
  if (points.includes(rule)) dot(rule, 3, data.rule.colour, "white");
  if (marked) dot(marked, 3, "white", colour);
  if (points.includes(now)) {
    draw("line", { x1: across(now.at), x2: across(now.at), y1: up(now), y2: top + PANEL, class: "cursor" });
    dot(now, 4, now === rule ? data.rule.colour : colour, "white");
  }
  label(told, marked ? across(marked.at) : SIDE, top + 18, "peak");
}

function ticks(bottom) {
  const rough = (slider.max - slider.min) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough * (1 - 1e-9));
  for (let place = Math.ceil(slider.min / step - 1e-9); place <= slider.max / step + 1e-9; place++) {
    const at = place * step;
    label(data.axis.metric === "flagged" ? figures.count(at) : `${significant(100 * at, 6)}%`, across(at), bottom + 12);
  }
}

function chart(shown) {
  const { model, stops, rule, paid, best } = shown;
  const panels = [];
  if (paid) {
    const what = `${rule ? "one cutoff's " : ""}profit${stops.every((stop) => stop.allowed) ? "" : " within the limits"}`;
    const told = best ? `${what} peaks at ${figures.money(best.profit)}` : "profit";
    panels.push({ key: "profit", colour: model.colour, marked: best, told });
  }
  const marked = data.beside_profit.metric === "accuracy" && peak(stops, "beside");
  const told = marked ? `accuracy peaks at ${figures.percent(marked.beside)}` : data.beside_profit.label;
  panels.push({ key: "beside", colour: "#5c6670", marked, told });
  const bottom = panels.length * PANEL;
  element("peaks").replaceChildren();
  element("peaks").setAttribute("viewBox", `0 0 ${WIDTH} ${bottom + 30}`);
  const shaded = shade(stops, bottom);
  panels.forEach((each, place) => panel(shown, each, place * PANEL));
  ticks(bottom);
  label(`${data.axis.label}${shaded ? " (shaded: outside the limits)" : ""}`, WIDTH / 2, bottom + 26);
}
