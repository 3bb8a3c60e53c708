// The list of rows. All text is set through `append`, and so stays text.
const SHOWN_ROWS = 100;

const byId = (id) => document.getElementById(id);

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

// Return the function that lists the rows of some units, or of all if there are none.
function rowList(rows, labels, select) {
  const header = [...rows.header, "unit", "segment", "score"];
  const record = (i) => [...rows.cells.map((cells) => cells[i]), rows.units[i], labels[rows.units[i]], rows.scores[i]];
  const texts = rows.units.map((_, i) => rows.cells.map((cells) => cells[i]).join("\n").toLowerCase());
  const line = (tag, cells, properties) => element("tr", properties, ...cells.map((cell) => element(tag, {}, String(cell))));
  let units = new Set(), listed = [];

  function draw() {
    const wanted = byId("search").value.trim().toLowerCase();
    const matches = (i) => (wanted ? texts[i].includes(wanted) : !units.size || units.has(rows.units[i]));
    listed = [...texts.keys()].filter(matches);
    const lines = listed.slice(0, SHOWN_ROWS).map((i) => line("td", record(i), { onclick: () => select([rows.units[i]]) }));
    byId("table").replaceChildren(line("th", header), ...lines);
    const cap = rows.total > texts.length
      ? ` This page holds ${texts.length.toLocaleString("en")} of ${rows.total.toLocaleString("en")} rows: the farthest of each unit.` : "";
    byId("listed").textContent = `${lines.length} of ${listed.length.toLocaleString("en")} shown.${cap}`;
  }

  byId("rows").hidden = false;
  byId("search").oninput = draw;
  byId("save").onclick = () => {
    const text = [header, ...listed.map(record)].map((cells) => cells.map(csvCell).join(",")).join("\r\n");
    const href = URL.createObjectURL(new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" }));
    element("a", { href, download: "rows.csv" }).click();
  };
  return (selected) => {
    units = new Set(selected);
    draw();
  };
}
