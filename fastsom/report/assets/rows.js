// The list of rows. All text is set through `append`, and so stays text.
const SHOWN_ROWS = 100;

const byId = (id) => document.getElementById(id);
const counted = (amount) => Math.round(amount).toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A spreadsheet would run a cell that starts like a formula, unless it is just a number.
function csvCell(value) {
  const text = String(value);
  const inert = /^\s*[=+\-@]/.test(text) && !/^[+-]?[\d.,]+$/.test(text) ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

// Return the list. It has the rows of the selected units, or of all, that match the search.
function rowList(rows, labels, select) {
  const header = [...rows.header, "unit", "segment", "score"];
  const record = (i) => [...rows.cells.map((cells) => cells[i]), rows.units[i], labels[rows.units[i]] ?? -1, rows.scores[i]];
  const line = (tag, cells, properties) => element("tr", properties, ...cells.map((cell) => element(tag, {}, String(cell))));
  const everyRow = [...rows.units.keys()];
  let units = new Set(), listed = [], partial = "", isFromRow = false, searchable;

  // An identifier that is the very text comes first, then such a row name, then all that contain it.
  function matching(wanted) {
    searchable ??= rows.cells.map((cells) => cells.map((cell) => cell.toLowerCase()));
    const [names, ...identifiers] = searchable;
    const rank = (i) => (identifiers.some((cells) => cells[i] === wanted) ? 0 : names[i] === wanted ? 1 : 2);
    const found = everyRow.filter((i) => searchable.some((cells) => cells[i].includes(wanted)));
    return [0, 1, 2].flatMap((place) => found.filter((i) => rank(i) === place));
  }

  // Say so if the page lacks some of the rows among which the list was chosen.
  function shortfall(isSelected) {
    const held = everyRow.filter(isSelected).length;
    const all = units.size ? [...units].reduce((total, unit) => total + rows.perUnit[unit], 0) : rows.total;
    return held < all ? `Partial: the page holds only ${counted(held)} of the ${counted(all)} ${units.size ? "selected " : ""}rows.` : "";
  }

  function draw() {
    const wanted = byId("search").value.trim().toLowerCase();
    const isSelected = (i) => !units.size || units.has(rows.units[i]);
    const found = wanted ? matching(wanted) : everyRow;
    listed = found.filter(isSelected);
    partial = shortfall(isSelected);
    const lines = listed.slice(0, SHOWN_ROWS).map((i) => line("td", record(i), { onclick: () => selectUnitOf(i) }));
    byId("table").replaceChildren(line("th", header), ...lines);
    const elsewhere = wanted && found.length > listed.length ? `Outside the selection, ${counted(found.length - listed.length)} more match.` : "";
    byId("listed").textContent = `${lines.length} of ${counted(listed.length)} shown. ${elsewhere} ${partial}`;
    byId("save").textContent = `Save ${counted(listed.length)} row${listed.length === 1 ? "" : "s"} as CSV`;
  }

  function selectUnitOf(row) {
    isFromRow = true;
    select(rows.units[row] < 0 ? [] : [rows.units[row]]);
    isFromRow = false;
  }

  function save() {
    const records = partial ? [[...header, "partial"], ...listed.map((i) => [...record(i), partial])] : [header, ...listed.map(record)];
    const text = records.map((cells) => cells.map(csvCell).join(",")).join("\r\n");
    const href = URL.createObjectURL(new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" }));
    element("a", { href, download: partial ? "rows-partial.csv" : "rows.csv" }).click();
  }

  byId("rows").hidden = false;
  byId("search").oninput = draw;
  byId("save").onclick = save;
  return {
    // A new selection ends a search, unless it was made by a click on one of the rows found.
    show(selected) {
      if (selected.length && !isFromRow) byId("search").value = "";
      units = new Set(selected);
      draw();
    },
  };
}
