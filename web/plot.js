// Chooses a chart that fits a result, and draws it with Chart.js.
import { cellText, cellTime, isNumeric, isTime } from "./cells.js";
import { el } from "./dom.js";

const MAX_BARS = 25;
const MAX_POINTS = 2000;
const MAX_SERIES = 6;

const label = (value) => (value === null ? "null" : cellText(value));
const distinct = (values) => [...new Set(values)];

/**
 * Which column is the axis, which (if any) splits the rows into series, and which can be plotted.
 * Null where a chart would mislead, as when two rows would land on one mark.
 */
function chooseLayout({ columns, rows }) {
  const indexes = columns.map((_, i) => i);
  let measures = indexes.filter((i) => isNumeric(columns[i]) && !/(^|_)id$/i.test(columns[i].name));
  if (measures.length === columns.length) measures = measures.slice(1);
  const labels = indexes.filter((i) => !measures.includes(i));
  const isOrderable = (i) => isTime(columns[i]) && rows.every((row) => Number.isFinite(cellTime(row[i])));
  const axis = labels.find(isOrderable) ?? labels.find((i) => !isNumeric(columns[i])) ?? labels[0];
  if (!measures.length || axis === undefined || labels.length > 2 || rows.length > MAX_POINTS) return null;

  const count = (...keys) => new Set(rows.map((row) => JSON.stringify(keys.map((i) => label(row[i]))))).size;
  const overTime = isOrderable(axis);
  if (count(axis) < 2 || (!overTime && count(axis) > MAX_BARS)) return null;
  if (count(axis) === rows.length) return { axis, measures, overTime };
  const split = labels.find((i) => i !== axis);
  const splits = split !== undefined && count(split) <= MAX_SERIES && count(axis, split) === rows.length;
  return splits ? { axis, split, measures, overTime } : null;
}

function datasets({ columns, rows }, { axis, split, overTime }, measure) {
  const seriesOf = (row) => (split === undefined ? columns[measure].name : label(row[split]));
  return distinct(rows.map(seriesOf)).map((name) => {
    const data = rows
      .filter((row) => seriesOf(row) === name)
      .map((row) => ({
        name: label(row[axis]),
        time: overTime ? cellTime(row[axis]) : 0,
        value: row[measure] === null ? null : Number(cellText(row[measure])),
        digits: label(row[measure]),
      }));
    return { label: name, data: data.sort((a, b) => a.time - b.time) };
  });
}

/** Spaces the points by time, and names ticks as the database did, whatever the browser's time zone. */
function timeScale(series) {
  const names = new Map(series.flatMap(({ data }) => data.map((point) => [point.time, point.name])));
  const times = [...names.keys()].sort((a, b) => a - b);
  return {
    type: "linear",
    bounds: "data",
    afterBuildTicks(scale) {
      const gap = ((times.at(-1) - times[0]) * 110) / scale.chart.width;
      const ticks = [];
      for (const value of times) {
        if (!ticks.length || value - ticks.at(-1).value >= gap) ticks.push({ value });
      }
      scale.ticks = ticks;
    },
    ticks: { maxRotation: 0, callback: (time) => names.get(time)?.replace(/[ T]00:00:00.*/, "") },
  };
}

function configuration(result, layout, measure) {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = style.fontFamily;

  const series = datasets(result, layout, measure).map((dataset, i) => ({
    ...dataset,
    backgroundColor: colour(`series-${i + 1}`),
    borderColor: colour(`series-${i + 1}`),
  }));
  const values = { beginAtZero: true, grid: { color: colour("line"), drawBorder: false }, ticks: { maxTicksLimit: 6 } };
  const grid = { display: false, drawBorder: false };
  const shape = layout.overTime
    ? { parsing: { xAxisKey: "time", yAxisKey: "value" }, scales: { x: { ...timeScale(series), grid }, y: values } }
    : { parsing: { xAxisKey: "value", yAxisKey: "name" }, scales: { x: values, y: { grid } }, indexAxis: "y" };
  const callbacks = { title: ([item]) => item.raw.name, label: (item) => `${item.dataset.label}: ${item.raw.digits}` };
  return {
    type: layout.overTime ? "line" : "bar",
    data: { labels: layout.overTime ? [] : distinct(result.rows.map((row) => label(row[layout.axis]))), datasets: series },
    options: {
      ...shape,
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      datasets: { bar: { borderRadius: 4, maxBarThickness: 22 }, line: { borderWidth: 2, pointRadius: 2.5 } },
      plugins: { legend: { display: series.length > 1, labels: { boxWidth: 12 } }, tooltip: { callbacks } },
    },
  };
}

// An element of its own, so that a chart is drawn when it enters the page and released when it leaves.
class ResultPlot extends HTMLElement {
  #chart;

  draw = () => {
    this.#chart?.destroy();
    this.#chart = new Chart(this.firstChild, this.configure());
  };

  connectedCallback() {
    this.draw();
    addEventListener("themechange", this.draw);
  }

  disconnectedCallback() {
    this.#chart.destroy();
    this.#chart = null;
    removeEventListener("themechange", this.draw);
  }
}
customElements.define("result-plot", ResultPlot);

/** A figure, or null if no chart fits. */
export function resultChart(result) {
  const layout = chooseLayout(result);
  if (!layout) return null;
  const name = (i) => result.columns[i].name;
  const options = layout.measures.map((value) => el("option", { value }, name(value)));
  const choice = el("select", { "aria-label": "Column to chart", onchange: () => plot.draw() }, options);
  const canvas = el("canvas", { role: "img", "aria-label": `Chart by ${name(layout.axis)}; the table has its values` });
  const plot = el("result-plot", { configure: () => configuration(result, layout, Number(choice.value)) }, canvas);
  plot.style.height = `${layout.overTime ? 260 : Math.min(560, 70 + 28 * result.rows.length)}px`;
  const caption = [options.length > 1 ? choice : name(layout.measures[0]), ` by ${name(layout.axis)}`];
  return el("figure", {}, el("figcaption", {}, caption), plot);
}
