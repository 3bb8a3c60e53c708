// Link the map, the lists and the bars. fastsom.report.payload describes the data.
const SHOWN_BARS = 8;
const data = JSON.parse(byId("data").textContent);
const everyUnit = [...data.hits.keys()];
const sum = (units, term) => units.reduce((total, unit) => total + (term(unit) || 0), 0);

// Return a function that gives one plane, a value per unit, of a packed block.
function unpacked(block) {
  const text = atob(block.data), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const words = block.half ? new Uint32Array(new Uint16Array(bytes.buffer)).map((word) => word << 16) : bytes;
  const values = new Float32Array(words.buffer);
  return (plane) => values.subarray(plane * everyUnit.length, (plane + 1) * everyUnit.length);
}

const [views, values, scores] = [data.views, data.values, data.scores].map(unpacked);
const terms = data.terms.map(unpacked), counts = data.counts ? unpacked(data.counts) : () => data.hits;
const [plotView] = (await Bokeh.embed.embed_item(data.figure)).roots;
const [source, mapper, bar] = ["units", "colors", "bar"].map((name) => plotView.model.document.get_model_by_name(name));
const ramp = mapper.palette;
const select = (units) => { source.selected.indices = units; };

function typedFeature() {
  const typed = byId("feature").value.trim().toLowerCase(), names = data.values.names.map((name) => name.toLowerCase());
  if (!typed) return -1;
  return names.includes(typed) ? names.indexOf(typed) : names.findIndex((name) => name.includes(typed));
}

// Return the caption, the values and the ends of the scale for what the controls ask.
function chosenPlane() {
  const view = byId("view").value, title = byId("view").selectedOptions[0].text, feature = typedFeature();
  if (view === "segments") return [title, data.labels, [-0.5, data.palette.length - 0.5]];
  if (view in data.views.names) return [title, views(view), data.views.limits[view]];
  if (view === "value") {
    const i = Math.max(feature, 0);
    return [data.values.names[i], values(i), data.values.limits[i]];
  }
  // A column that was only described has no distortion.
  const column = Math.min(data.sources[feature] ?? Infinity, data.columns.length);
  const caption = `${title} in ${data.columns[column] ?? "all columns"}`;
  if (view !== "total") return [caption, terms[view.at(-1)](column), data.terms[view.at(-1)].limits[column]];
  const [a, b, c] = terms.map((term) => term(column));
  return [caption, a.map((value, unit) => value + b[unit] + c[unit]), data.totalLimits[column]];
}

function recolor() {
  const [caption, plane, [low, high]] = chosenPlane(), isSegments = plane === data.labels;
  const isUnknown = byId("feature").value.trim() && typedFeature() < 0;
  const isEstimated = data.isEstimated && ["1", "total", "term0", "term1", "term2"].includes(byId("view").value);
  byId("caption").textContent = `${isUnknown ? "No such column. Showing: " : ""}${caption}${isEstimated ? ", estimated from the cells" : ""}`;
  mapper.setv({ palette: isSegments ? data.palette : ramp, low, high: high > low ? high : low + 1 });
  bar.visible = !isSegments;
  source.data = { ...source.data, value: Float64Array.from(plane) };
}

function show(feature, view) {
  byId("feature").value = data.values.names[feature] ?? "";
  byId("view").value = view;
  recolor();
}

function drawBars(id, bars) {
  byId(id).replaceChildren(...bars.flatMap(({ name, onclick, parts, amount }) => [
    element("span", { className: "name", onclick }, name),
    element("span", { className: "track" }, ...parts.map(([className, share]) => element("i", { className, style: `width: ${100 * share}%` }))),
    element("span", { className: "amount" }, amount),
  ]));
}

function drawProfile(units) {
  const means = data.sources.map((_, f) => {
    const weights = counts(f), own = scores(f);
    return sum(units, (unit) => weights[unit] * own[unit]) / sum(units, (unit) => weights[unit]) || 0;
  });
  const top = [...means.keys()].sort((f, g) => Math.abs(means[g]) - Math.abs(means[f])).slice(0, SHOWN_BARS);
  const scale = 2 * Math.max(Math.abs(means[top[0]]), 1);
  drawBars("profile", top.map((f) => ({
    name: data.values.names[f],
    onclick: () => show(f, "value"),
    parts: [["", 0.5 + Math.min(means[f], 0) / scale], [means[f] < 0 ? "below" : "above", Math.abs(means[f]) / scale]],
    amount: (means[f] < 0 ? "" : "+") + means[f].toFixed(2),
  })));
}

function drawDistortion(units) {
  const parts = data.columns.map((_, column) => terms.map((term) => term(column)).map((own) => sum(units, (unit) => own[unit])));
  const totals = parts.map(([a, b, c]) => a + b + c), whole = totals.reduce((a, b) => a + b) || 1;
  const top = [...totals.keys()].sort((c, d) => totals[d] - totals[c]).slice(0, SHOWN_BARS);
  drawBars("distortion", top.map((column) => ({
    name: data.columns[column],
    onclick: () => show(data.sources.indexOf(column), "total"),
    parts: parts[column].map((part, term) => [`term${term}`, part / (totals[top[0]] || 1)]),
    amount: `${(100 * totals[column] / whole).toFixed(1)}%`,
  })));
}

function unitsOf(segment) {
  const host = data.countedWith[data.labels.indexOf(segment)];
  return everyUnit.filter((unit) => data.countedWith[unit] === host);
}

function inWholeCells(units) {
  const cells = new Set([...units].map((unit) => data.cells[unit]));
  return everyUnit.filter((unit) => cells.has(data.cells[unit]));
}

const segmentUnits = data.palette.map((_, segment) => unitsOf(segment));
const choices = [...document.querySelectorAll(".segment, .finding")], choiceUnits = [...segmentUnits, ...data.findings];
const list = data.rows && rowList(data.rows, data.labels, select);

function describeSelection() {
  const picked = inWholeCells(source.selected.indices);
  if (picked.length > new Set(source.selected.indices).size) return select(picked);
  const units = picked.length ? picked : everyUnit, lit = new Set(picked);
  const [rows, weight] = [data.sizes, data.hits].map((amounts) => counted(sum(units, (unit) => amounts[unit])));
  const weighing = rows === weight ? "" : `, weighing ${weight},`;
  byId("selected").textContent = `${picked.length ? "Selected:" : "All"} ${rows} rows${weighing} in ${units.length} unit${units.length > 1 ? "s" : ""}`;
  byId("clear").hidden = !picked.length;
  choices.forEach((button, i) => button.classList.toggle("lit", choiceUnits[i].some((unit) => lit.has(unit))));
  if (picked.length) drawProfile(units);
  else byId("profile").replaceChildren(element("p", { className: "hint" }, "Select a segment, a finding or some units to see what sets them apart."));
  drawDistortion(units);
  list?.show(picked);
}

choices.forEach((button, i) => {
  button.onclick = () => {
    select([...choiceUnits[i]]);
    describeSelection();  // Bokeh is silent if these units were selected before
  };
});
byId("features").append(...data.values.names.map((value) => element("option", { value })));
byId("clear").onclick = () => select([]);
byId("estimated").hidden = !data.isEstimated;
byId("view").onchange = recolor;
byId("feature").oninput = () => {
  if (!/^t/.test(byId("view").value)) byId("view").value = byId("feature").value ? "value" : "segments";
  recolor();
};
source.selected.properties.indices.change.connect(describeSelection);
recolor();
describeSelection();
document.body.dataset.ready = "true";
