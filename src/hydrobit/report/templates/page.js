const charts = [...document.querySelectorAll(".chart")].map((box) => ({
  box,
  spec: JSON.parse(box.textContent),
}));

async function draw() {
  for (const chart of charts) {
    const { box, spec } = chart;
    const width = box.clientWidth;
    if (!width || width === chart.width) continue;
    chart.width = spec.params[0].value = width;
    for (const panel of spec.vconcat ?? [spec]) panel.width = width;
    chart.view?.finalize();
    box.view = chart.view = (await vegaEmbed(box, spec, { renderer: "svg", actions: false })).view;
    await new Promise(setTimeout); // The reader can scroll while the rest is drawn.
  }
  document.body.dataset.drawn = "";
}

let drawing = Promise.resolve();
function redraw() {
  delete document.body.dataset.drawn;
  return (drawing = drawing.then(draw, draw));
}
new ResizeObserver(redraw).observe(document.body);
charts.filter(({ spec }) => spec.usermeta?.hydrograph).forEach(hydrograph);
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("main details")) fold.open = true;
});

const file = (text, type) => URL.createObjectURL(new Blob([text], { type }));
const slug = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 12).join("_");
const taken = new Map();
for (const bar of document.querySelectorAll(".save")) {
  const section = bar.closest("section");
  const which = section.querySelectorAll(".save").length > 1 ? bar.nextSibling?.textContent.split(". ")[0] : "";
  const heading = bar.dataset.name || `${section.querySelector("h2").textContent} ${which ?? ""}`;
  const name = [document.querySelector("h1").textContent, heading].map(slug).filter(Boolean).join("-");
  const count = (taken.get(name) ?? 0) + 1;
  taken.set(name, count);
  const block = bar.closest("figure");
  const view = () => block.querySelector(".chart")?.view;
  const contents = {
    csv: () => file("\ufeff" + JSON.parse(block.querySelector("script").textContent), "text/csv"),
    png: () => view().toImageURL("png", 3),
    svg: async () =>
      file(await view()?.toSVG() ?? new XMLSerializer().serializeToString(block.querySelector("svg")), "image/svg+xml"),
  };
  for (const button of bar.querySelectorAll("button")) {
    const download = `${name}${count > 1 ? `-${count}` : ""}.${button.value}`;
    button.title = `Save as ${download}`;
    button.onclick = async () =>
      Object.assign(document.createElement("a"), { download, href: await contents[button.value]() }).click();
  }
}

// A column sorts by its numbers or its text. What is missing stays at the end.
const alphabet = new Intl.Collator(undefined, { numeric: true });
for (const head of document.querySelectorAll("th:has(button)")) {
  head.onclick = () => {
    const body = head.closest("table").tBodies[0];
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.parentElement.cells) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[head.cellIndex].textContent;
    const number = (row) => parseFloat(text(row).replace("−", "-").replaceAll(",", ""));
    const order = head.matches(".number")
      ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b))
      : (a, b) => sign * alphabet.compare(text(a), text(b));
    body.append(...[...body.rows].sort(order));
  };
}
