const charts = [...document.querySelectorAll(".chart")].map((box) => ({
  box,
  spec: JSON.parse(box.textContent),
}));
const actions = { export: true, source: false, compiled: false, editor: false };

async function draw() {
  for (const chart of charts) {
    const { box, spec } = chart;
    const width = box.clientWidth;
    if (!width || width === chart.width) continue;
    chart.width = spec.params[0].value = width;
    for (const panel of spec.vconcat ?? [spec]) panel.width = width;
    box.view?.finalize();
    box.view = (await vegaEmbed(box, spec, { renderer: "svg", scaleFactor: 3, actions })).view;
    await new Promise(setTimeout); // The reader can scroll while the rest is drawn.
  }
  document.body.dataset.drawn = "";
}

let drawing = Promise.resolve();
const redraw = () => (drawing = drawing.then(draw, draw));
new ResizeObserver(redraw).observe(document.body);
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details:not(.chart *)")) fold.open = true;
});
