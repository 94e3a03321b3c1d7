// The formulas and number styles that the page repeats from core/metric.py, core/limit.py and core/formatting.py.
// The tests hold the two sides to the same answers.
"use strict";

const CELLS = ["tp", "fp", "fn", "tn"];
const total = (c) => c.tp + c.fp + c.fn + c.tn;
const flagged = (c) => c.tp + c.fp + (c.unlabelled_flagged ?? 0);
const passed = (c) => c.fn + c.tn + (c.unlabelled_passed ?? 0);

const metrics = {
  approval_rate: (c) => passed(c) / (passed(c) + flagged(c)),
  bad_rate: (c) => c.fn / (c.fn + c.tn),
  flagged,
  flag_rate: (c) => flagged(c) / (passed(c) + flagged(c)),
  recall: (c) => c.tp / (c.tp + c.fn),
  precision: (c) => c.tp / (c.tp + c.fp),
  specificity: (c) => c.tn / (c.fp + c.tn),
  accuracy: (c) => (c.tp + c.tn) / total(c),
};

function allows({ sign, bound }, value) {
  const rounding = 1e-12 * Math.max(1, Math.abs(bound));
  return (sign[0] === ">" ? value - bound : bound - value) >= (sign.includes("=") ? -rounding : rounding);
}

// Python rounds the exact binary value, and a true tie to the even digit.
function fixed(value, digits) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
  return new Intl.NumberFormat("en-US", options).format(value.toFixed(100));
}

function significant(value, digits) {
  if (!Number.isFinite(value)) return "n/a";
  if (Math.abs(value) < 1e-6) return String(Number(value.toPrecision(digits))).replace(/e-(\d)$/, "e-0$1");
  const text = fixed(value, Math.max(0, digits - 1 - Math.floor(Math.log10(Math.abs(value)))));
  return text.includes(".") ? text.replace(/\.?0*$/, "") : text;
}

const figures = {
  count: (value) => significant(value, 2),

  money(value) {
    if (!Number.isFinite(value)) return "n/a";
    for (const [size, unit] of [[1e12, "T"], [1e9, "B"], [1e6, "M"]]) {
      if (Math.abs(value) >= size * 0.9995) return fixed(value / size, Math.abs(value) < 10 * size ? 2 : 1) + unit;
    }
    return Math.abs(value) >= 1e5 ? `${fixed(value / 1e3, 0)}k` : significant(value, 3);
  },

  percent(value) {
    if (!Number.isFinite(value)) return "n/a";
    const margin = 100 * Math.min(Math.abs(value), Math.abs(1 - value));
    if (margin < 1e-9) return `${fixed(Math.abs(100 * value), 0)}%`;
    if (value > 0.99999 && value < 1) return ">99.999%";
    const digits = Math.max(1, 1 - Math.floor(Math.log10(margin) + 1e-9));
    return `${fixed(100 * value, Math.min(8, digits)).replaceAll(",", "")}%`;
  },
};
