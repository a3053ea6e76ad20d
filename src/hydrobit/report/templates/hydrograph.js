const DAY = 864e5;

/** Zooming, panning and reading a hydrograph, by mouse, touch and keyboard. Times are in ms. */
function hydrograph(chart) {
  const { origin, step, names, quantity, units, rainUnit } = chart.spec.usermeta.hydrograph;
  const params = Object.fromEntries(chart.spec.params.map((param) => [param.name, param]));
  const columns = params.columns.value;
  const end = origin + (columns.flow0.length - 1) * step;
  const plot = chart.box.parentElement;
  const [crosshair, readout] = [".crosshair", ".readout"].map((name) => plot.querySelector(name));
  const form = plot.closest("figure").querySelector("form");
  const { from, to, unit, log } = form.elements;
  const stamp = (time) => new Date(time).toISOString().slice(0, step < DAY ? 16 : 10).replace("T", " ");
  const clamp = (value, low, high) => Math.max(Math.min(value, high), low);
  const rowAt = (time) => Math.round((clamp(time, origin, end) - origin) / step);
  let since = params.since.value, until = params.until.value, row = null;

  const frame = () => chart.box.querySelector(".flows_group path.background").getBoundingClientRect();
  const timeAt = (x) => since + ((x - frame().left) / frame().width) * (until - since);

  function show(first, last) {
    const span = Math.min(Math.max(last - first, 4 * step), end - origin);
    since = params.since.value = clamp((first + last - span) / 2, origin, end - span);
    until = params.until.value = since + span;
    for (const [field, time] of [[from, since], [to, until]]) {
      field.value = stamp(origin + rowAt(time) * step);
      field.setCustomValidity("");
    }
    chart.view?.signal("since", since).signal("until", until).runAsync();
    read(row);
  }

  function zoom(factor, about = row === null ? (since + until) / 2 : origin + row * step) {
    factor = Math.max(factor, (4 * step) / (until - since));
    show(about - (about - since) * factor, about + (until - about) * factor);
  }

  const pan = (time) => show(since + time, until + time);

  /** Show one step's values, or none. */
  function read(chosen) {
    const time = origin + chosen * step;
    row = chosen !== null && time >= since && time <= until ? chosen : null;
    crosshair.hidden = readout.hidden = row === null;
    if (row === null) return;
    const [name, factor] = units[unit?.selectedIndex ?? 0];
    const amount = (column, by = factor) => +(columns[column][row] * by).toPrecision(4);
    const known = (column, text) => (columns[column][row] === null ? "gap" : text);
    const lines = Object.entries(names).map(([key, title]) => `${title}: ${known(key, `${amount(key)} ${name}`)}`);
    if (columns.lower) lines.push(`90% band: ${known("lower", `${amount("lower")} to ${amount("upper")} ${name}`)}`);
    if (columns.rain) lines.push(`Precipitation: ${known("rain", `${amount("rain", 1)} ${rainUnit}`)}`);
    readout.textContent = [stamp(time), ...lines].join("\n");
    const x = frame().left - plot.getBoundingClientRect().left + ((time - since) / (until - since)) * frame().width;
    const beside = x > plot.clientWidth / 2 ? x - readout.offsetWidth - 12 : x + 12;
    crosshair.style.left = `${x}px`;
    readout.style.left = `${clamp(beside, 0, plot.clientWidth - readout.offsetWidth)}px`;
  }

  /** Where one pixel holds several steps, the highest is the one that the eye sees. */
  function point(x) {
    let [best, last] = [x - 0.5, x + 0.5].map((edge) => rowAt(timeAt(edge)));
    for (let next = best + 1; next <= last; next++) if (columns.flow0[next] > columns.flow0[best]) best = next;
    read(best);
  }

  const pointers = new Map();
  plot.onpointerdown = (event) => {
    plot.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.clientX);
    point(event.clientX);
  };
  plot.onpointerup = plot.onpointercancel = (event) => pointers.delete(event.pointerId);
  plot.onpointerleave = (event) => event.pointerType === "mouse" && read(null);
  plot.onpointermove = ({ pointerId, clientX: x }) => {
    if (!pointers.has(pointerId)) return point(x);
    const before = pointers.get(pointerId);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    pointers.set(pointerId, x);
    if (other === undefined) pan(timeAt(before) - timeAt(x));
    else zoom(Math.max(Math.abs(before - other), 8) / Math.max(Math.abs(x - other), 8), timeAt(other));
  };
  plot.ondblclick = () => show(origin, end);
  plot.onwheel = (event) => {
    // Until the plot is clicked, the wheel scrolls the page.
    if (!event.ctrlKey && document.activeElement !== plot) return;
    event.preventDefault();
    zoom(Math.exp(clamp(event.deltaY, -200, 200) / 300), timeAt(event.clientX));
    point(event.clientX);
  };

  function walk(steps) {
    const next = rowAt(row === null ? (since + until) / 2 : origin + (row + steps) * step);
    const time = origin + next * step;
    pan(time - clamp(time, since, until));
    read(next);
  }
  const moves = {
    ArrowLeft: () => walk(-1),
    ArrowRight: () => walk(1),
    PageUp: () => pan((since - until) / 2),
    PageDown: () => pan((until - since) / 2),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    Home: () => show(origin, end),
    Escape: () => read(null),
  };
  plot.onkeydown = (event) => {
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    moves[event.key]();
  };
  for (const button of form.querySelectorAll("[data-key]")) button.onclick = moves[button.dataset.key];

  /** The first or the last step of a year, month, day or minute as it was typed. */
  function typed(field, last) {
    const text = field.value.trim().replace(" ", "T");
    const iso = text + "0000-01-01T00:00".slice(text.length);
    const date = new Date(`${iso}Z`);
    const valid = [4, 7, 10, 16].includes(text.length) && date.toJSON()?.startsWith(iso);
    field.setCustomValidity(valid ? "" : "Write a date as year-month-day, such as 1986-03-31.");
    const part = { 4: "FullYear", 7: "Month", 10: "Date" }[text.length];
    return last && part ? date[`setUTC${part}`](date[`getUTC${part}`]() + 1) - step : +date;
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    const [first, last] = [Math.max(typed(from, false), origin), Math.min(typed(to, true), end)];
    if (first > last) to.setCustomValidity(`Choose a start before the end, within ${stamp(origin)} to ${stamp(end)}.`);
    if (form.reportValidity()) show(first, last);
  };

  log.onchange = () => {
    const [name, factor] = units[unit?.selectedIndex ?? 0];
    const flows = Object.keys(names).flatMap((key) => columns[key]).filter((flow) => flow > 0);
    const [low, high] = [Math.min, Math.max].map((pick) => flows.reduce((a, b) => pick(a, b), flows[0] ?? 1));
    // A logarithmic axis has no zero, so lower flows lie on its foot.
    params.least.value = log.checked ? Math.max(low, high * 1e-5) * factor : -1e300;
    params.factor.value = factor;
    for (const { encoding } of chart.spec.vconcat.at(-1).layer[0].layer) {
      encoding.y.title = `${quantity} (${name})`;
      encoding.y.scale = log.checked ? { type: "log", nice: false } : {};
    }
    chart.width = 0;
    redraw().then(() => read(row));
  };
  if (unit) unit.onchange = log.onchange;

  for (const jump of plot.closest("section").querySelectorAll("[data-since]")) {
    jump.onclick = () => {
      plot.focus();
      show(+jump.dataset.since, +jump.dataset.until);
      read(rowAt(+jump.dataset.time));
    };
  }
  show(since, until);
}
