// The what-if: reads the slider and the payoffs, and redraws everything that follows from them.
// render/what_if.py describes the data.

const data = JSON.parse(document.getElementById("stops").textContent);
const element = (id) => document.getElementById(id);
const box = (input) => element(`worth-${input.key}`);
const slider = element("cutoff");
const picker = element("model");
const STRIDES = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
let position = 0; // the index of the stop on show, or null for the rule that is none of them

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const styleOf = (metric) => (metric === "flagged" ? figures.count : figures.percent);
const asTyped = (input) => Number((input.value * (input.percent ? 100 : 1)).toPrecision(12));
const edited = () => data.inputs.some((input) => box(input).valueAsNumber !== asTyped(input));

// An empty box has no value, and so neither has any sum that it goes into.
function typed(input) {
  return box(input).validity.valid ? box(input).valueAsNumber / (input.percent ? 100 : 1) : NaN;
}

// Every stop under the payoffs as they stand. The stated ones keep their stated verdict, since money may be rounded.
function priced(stops) {
  const worths = data.inputs.map((input) => input.sign * typed(input));
  const moved = data.limits.length > 0 && edited() && !worths.some(Number.isNaN);
  return stops.allowed.map((allowed, index) => {
    const counts = Object.fromEntries(CELLS.map((cell) => [cell, stops.counts[cell][index]]));
    counts.unlabelled_passed = stops.unlabelled_passed?.[index];
    counts.unlabelled_flagged = stops.unlabelled_flagged?.[index];
    const money = { tp: 0, fp: 0, fn: 0, tn: 0 };
    data.inputs.forEach((input, place) => {
      for (const cell of input.cells) money[cell] += worths[place] * (input.of ? stops.amounts : stops.counts)[cell][index];
    });
    const stop = { index, allowed, counts, money, profit: total(money) - stops.cost };
    stop.at = metrics[data.axis.metric](counts);
    stop.beside = metrics[data.beside_profit.metric](counts);
    if (moved) {
      const values = { profit: stop.profit, loss_rate: -money.fn / stops.exposure?.[index] };
      const met = data.limits.every((limit) => allows(limit, values[limit.metric]));
      stop.allowed = met && (stops.otherwise_allowed ?? stops.allowed)[index];
    }
    return stop;
  });
}

// Among equals, the stop that flags fewest wins.
function peak(stops, key) {
  const ahead = (a, b) => a[key] - b[key] || flagged(b.counts) - flagged(a.counts);
  return stops.reduce((best, stop) => (ahead(stop, best) > 0 ? stop : best), stops[0]);
}

// All that is on show. `best` is the most profitable stop within the limits, if any is.
function state() {
  const model = data.models[picker.selectedIndex];
  const stops = priced(model);
  const rule = data.rule && priced(data.rule)[0];
  const blank = data.inputs.find((input) => !box(input).validity.valid);
  const paid = !blank && stops.some((stop) => stop.profit !== 0);
  const best = model.best === null || edited() ? peak(stops.filter((stop) => stop.allowed), "profit") : stops[model.best];
  return { model, stops, rule, blank, paid, best: paid ? best : undefined, now: position === null ? rule : stops[position] };
}

function instruction({ model, now, rule }) {
  const { passing, flagging } = data;
  if (now === rule) return `The rule ${data.rule.label}.`;
  if (flagged(now.counts) === 0) return `${capital(passing.do)} everyone.`;
  if (passed(now.counts) === 0) return `${capital(flagging.do)} everyone.`;
  if (!model.cutoffs) return `Decide as ${model.label} does.`;
  const verb = model.safer ? passing : flagging;
  return `${capital(verb.do)} when ${model.label} is ${model.cutoffs[now.index]} or ${model.upward}.`;
}

function where(stop) {
  const acting = data.axis.metric === "approval_rate" ? data.passing : data.flagging;
  return `${styleOf(data.axis.metric)(stop.at)} ${acting.done}`;
}

function lesson({ stops, rule, blank, paid, best }) {
  if (blank) return `Enter a number${blank.of ? ", 0 or more," : ""} for “${blank.label}” to see the profit.`;
  if (!paid) return "Enter what each outcome is worth, and see where profit peaks.";
  if (rule) {
    const earns = `On these rows the rule earns ${figures.money(rule.profit)}${rule.allowed ? "" : ", outside the limits"}.`;
    if (!best) return `${earns} No single cutoff meets the limits.`;
    const within = stops.every((stop) => stop.allowed) ? "" : " within the limits";
    return `${earns} The best single cutoff${within} earns ${figures.money(best.profit)}, at ${where(best)}.`;
  }
  const free = peak(stops, "profit");
  if (!best) return `No cutoff meets the limits. Without them, profit peaks at ${where(free)}.`;
  if (!free.allowed && free.profit > best.profit) {
    const more = figures.money(free.profit - best.profit);
    return `Within the limits, profit peaks at ${where(best)}. Without them it peaks ${more} higher, at ${where(free)}.`;
  }
  const accurate = data.beside_profit.metric === "accuracy" && peak(stops, "beside");
  if (!accurate) return `Profit peaks at ${where(best)}.`;
  if (accurate.profit >= best.profit) return `With these payoffs, accuracy and profit both peak at ${where(accurate)}.`;
  return (
    `Profit peaks at ${where(best)} and accuracy at ${where(accurate)}. ` +
    `Accuracy counts every mistake alike, whatever it costs, so following it would give up ` +
    `${figures.money(best.profit - accurate.profit)}.`
  );
}

// The ends of the axis. A window grows as far as it must to hold the peak and the stop on show.
function span({ stops, now, best }) {
  const whole = data.axis.metric === "flagged" ? flagged(now.counts) + passed(now.counts) : 1;
  if (!data.window || element("whole").checked) return [0, whole];
  let [low, high] = data.window;
  const hold = (at, room) => {
    if (at < low) low = Math.max(0, at - room * (high - at));
    if (at > high) high = Math.min(whole, at + room * (at - low));
  };
  if (best) hold(best.at, 0.25);
  hold(now.at, 0);
  return [low, high];
}

const inView = (stop) => stop.at >= slider.min - 1e-9 && stop.at <= Number(slider.max) + 1e-9;

function update() {
  const shown = state();
  const { now, rule, paid } = shown;
  for (const cell of CELLS) {
    element(`count-${cell}`).textContent = figures.count(now.counts[cell] * (data.real_shares[cell] ?? 1));
    element(`money-${cell}`).textContent = now.money[cell] ? `worth ${figures.money(now.money[cell])}` : "";
  }
  for (const { metric } of data.readings) element(metric).textContent = styleOf(metric)(metrics[metric](now.counts));
  element("tests").hidden = !(now === rule && data.rule.cost);
  element("cost").textContent = figures.money(data.rule?.cost);
  element("profit").textContent = paid ? figures.money(now.profit) : "n/a";
  element("rule").textContent = instruction(shown);
  element("barred").hidden = Boolean(now.allowed);
  element("lesson").textContent = lesson(shown);
  [slider.min, slider.max] = span(shown);
  slider.value = now.at;
  slider.setAttribute("aria-valuetext", `${where(now)}. ${instruction(shown)}`);
  chart(shown);
}

function nearest(stops, at) {
  const gaps = stops.map((stop) => Math.abs(stop.at - at));
  return stops[gaps.indexOf(Math.min(...gaps))];
}

function moveTo(stop) {
  if (stop) position = stop.index;
  update();
}

function reset() {
  for (const input of data.inputs) box(input).value = asTyped(input);
  element("whole").checked = false;
  picker.selectedIndex = data.lead;
  position = data.rule ? null : data.models[data.lead].start;
  update();
}

// The slider runs along the chart's axis and settles on the nearest stop. An arrow key moves one stop.
slider.addEventListener("input", () => moveTo(nearest(state().stops.filter(inView), slider.valueAsNumber)));
slider.addEventListener("keydown", (event) => {
  if (!(event.key in STRIDES)) return;
  event.preventDefault();
  const { stops, now } = state();
  moveTo(position === null ? nearest(stops, now.at) : stops[position + STRIDES[event.key]]);
});
picker.addEventListener("change", () => moveTo({ index: data.models[picker.selectedIndex].start }));
for (const input of data.inputs) box(input).addEventListener("input", update);
element("whole").addEventListener("change", update);
element("reset").addEventListener("click", reset);
reset();
element("trial").hidden = false;
