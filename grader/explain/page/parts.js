// Pieces that several views share.

const MOST_LANES_ALONE = 4; // so few are listed without the gaps between them

const sourceLine = (place) => run.files.find(({ name }) => name === place?.file)?.lines[place.line - 1];

function quote(place) {
  const text = sourceLine(place);
  return text != null && el("pre.quote", null, el("span.faint", null, `${place.line}  `), text.trim());
}

const link = (text, onclick) => el("button.link", { type: "button", onclick }, text);
const legend = (...entries) =>
  el("p.legend", null, entries.filter(Boolean).map(([kind, text]) => el("span", null, el(`i.cell.${kind}`), text)));

// One stop for Tab, within which the arrow keys move to the nearest cell in their direction.
function arrowKeys(container) {
  const cells = [...container.querySelectorAll("button.cell")];
  const first = cells.find((cell) => cell.classList.contains("chosen")) ?? cells[0];
  for (const cell of cells) cell.tabIndex = cell === first ? 0 : -1;
  container.addEventListener("focusin", ({ target }) => {
    if (cells.includes(target)) for (const cell of cells) cell.tabIndex = cell === target ? 0 : -1;
  });
  container.addEventListener("keydown", (event) => {
    const at = cells.indexOf(event.target);
    if (at < 0) return;
    const from = event.target.getBoundingClientRect();
    const vertical = (sign) => {
      const distance = (box) => (sign * (box.top - from.top) > 1 ? 1000 * Math.abs(box.top - from.top) + Math.abs(box.left - from.left) : Infinity);
      const distances = cells.map((cell) => distance(cell.getBoundingClientRect()));
      return cells[distances.findIndex((each) => each < Infinity && each === Math.min(...distances))];
    };
    const moves = {
      ArrowLeft: () => cells[at - 1], ArrowRight: () => cells[at + 1], ArrowUp: () => vertical(-1), ArrowDown: () => vertical(1),
      Home: () => cells[0], End: () => cells.at(-1),
    };
    if (!moves[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    moves[event.key]()?.focus();
  });
  return container;
}

const pointing = (action) => ({ type: "button", onmouseenter: action, onfocus: action, onclick: action });

function warpPicker(now, choose) {
  const option = (value, text, selected) => el("option", { value, selected }, text);
  const menu = (label, key, options) =>
    el("label", null, label, el("select", { name: key, onchange: ({ target }) => choose({ ...now, [key]: Number(target.value) }, key) }, options));
  return [
    blockCount > 1 && menu("Block ", "block", [...keptBlocks.keys()].map((block) => option(block, indexText(block, launch.grid), block === now.block))),
    menu("Warp ", "warp", range(warpCount).map((warp) => option(warp, warp, warp === now.warp))),
  ];
}

// Each lane's element and value in one load, store or atomic.
function laneTable(step, onPoint) {
  const touches = new Map(touchesOf(step).map((touch) => [touch.lane, touch]));
  const racing = run.findings.flatMap(({ race }) => race ?? []).filter((side) => side.step === step).map(({ touch }) => touch.lane);
  const writer = run.failure?.writer, wroteWrong = writer && step === stepOf(writer.thread, writer.place) ? writer.thread.thread % LANES : null;
  const widest = Math.max(...[...touches.values()].map(({ index, value }) => Math.max(index.length, value?.length ?? 0)));
  const cells = (touches.size > MOST_LANES_ALONE ? range(LANES) : [...touches.keys()]).map((lane) => {
    const touch = touches.get(lane);
    if (!touch) return el("span.cell.lane.off", null, el("small", null, `lane ${lane}`));
    const kind = touch.stray || racing.includes(lane) || lane === wroteWrong ? "wrong" : step.kind;
    const label = `lane ${lane}: ${touchText(step, touch)}`;
    return el(`button.cell.lane.${kind}`, { ...pointing(() => onPoint?.(touch)), "data-lane": lane, "aria-label": label, title: label },
      el("small", null, `lane ${lane}`), el("span", null, touch.index), el("b", null, touch.value ?? "✕"));
  });
  return arrowKeys(el(`div.lane-table.${widest > 12 ? "widest" : widest > 7 ? "wide" : ""}`, null, cells));
}
