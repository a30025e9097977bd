// One load or store of one warp: which lane touches which element, and in which sector or bank it lies.

const lanesText = (touches) => (touches.length > 1 ? `${touches.length} lanes` : `lane ${touches[0].lane}`);

// A cell for some bytes of memory, which names the lanes that touch them.
function memoryCell(step, touches, point, attributes) {
  const title = `${touches[0].element}: ${touches.length > 1 ? "lanes" : "lane"} ${touches.map(({ lane }) => lane).join(", ")}`;
  return el(`button.cell.${touches[0].stray ? "wrong" : step.kind}`,
    { ...pointing(() => point(touches[0])), ...attributes, "data-offset": touches[0].offset, title, "aria-label": title },
    touches.length > 1 ? `×${touches.length}` : touches[0].lane);
}

function sectorPicture(step, touches, point) {
  const array = trace.arrays[step.array], perSector = Math.max(1, SECTOR_BYTES / step.size);
  const sectors = groupBy([...touches].sort((a, b) => a.offset - b.offset), ({ offset }) => Math.floor(offset / SECTOR_BYTES));
  const boxes = [...sectors].map(([sector, inside]) => {
    const start = sector * SECTOR_BYTES, byOffset = groupBy(inside, ({ offset }) => Math.floor((offset - start) / step.size));
    const cells = range(perSector).map((i) => {
      const offset = start + i * step.size;
      return byOffset.has(i) ? memoryCell(step, byOffset.get(i), point) : el(`span.cell.${offset < 0 || offset >= array.end ? "outside" : "idle"}`);
    });
    return el("div.sector", null, el("div", null, cells), el("small", null, `from ${array.name}${subscript(array, start, SECTOR_BYTES)}`));
  });
  const picture = arrowKeys(el("div.sectors", null, boxes));
  return [picture, legend([step.kind, "an element, with the lane that touches it"], picture.querySelector(".idle") && ["idle", "moved too, but not wanted"],
    step.stray !== 0 && ["wrong", "not allowed"])];
}

const bankOf = ({ offset }) => Math.floor(offset / BANK_BYTES) % LANES;

// A row for each pass, and a column for each bank.
function bankPicture(step, touches, point) {
  const span = Math.max(1, step.size / BANK_BYTES);
  const passes = servingOf(step).passes.map((pass) => groupBy(pass.map(({ lane }) => touches.find((touch) => touch.lane === lane)), bankOf));
  const isNamed = passes.every(({ size }) => size === 1);
  const row = (label, cells, note) => el("div.pass", null, el("small", null, label), el("div", null, cells), isNamed && el("small", null, note));
  const rows = passes.map((banks, number) =>
    row(`pass ${number + 1}`, range(LANES / span).map((i) => {
      const attributes = { style: `grid-column: span ${span}`, "data-bank": i * span };
      return banks.has(i * span) ? memoryCell(step, banks.get(i * span), point, attributes) : el("span.cell.quiet", attributes);
    }), [...banks.values()].map((inside) => `${lanesText(inside)}: ${inside[0].element}`).join()));
  const picture = arrowKeys(el(`div.banks.${isNamed ? "named" : ""}`, null, row("bank", range(LANES).map((bank) => el("small", null, bank))), rows));
  return [picture, legend([step.kind, "a bank at work, with the lane that it serves"], picture.querySelector(".quiet") && ["quiet", "a bank with nothing to do"])];
}

// Why the sectors are so many, if the lanes' addresses follow a rule.
function strideAdvice(step) {
  const array = trace.arrays[step.array], gaps = step.offsets.slice(1).map((offset, i) => Math.abs(offset - step.offsets[i]));
  const [gap, times] = [...groupBy(gaps, (each) => each)].map(([each, { length }]) => [each, length]).sort((a, b) => b[1] - a[1])[0];
  const isRegular = gap > step.size && 2 * times > gaps.length, size = array.element_size;
  if (isRegular && (gap === size || (!size && gap <= PASS_BYTES)))
    return `Each lane takes ${step.size} bytes out of every ${gap}. If that is one member of a struct, an array for each member avoids the waste.`;
  if (isRegular && size && gap % size === 0) return `Neighbouring lanes are ${counted(gap / size, "element")} apart, and should be 1.`;
  return "Neighbouring lanes should touch neighbouring elements.";
}

function strayReason(step) {
  const array = trace.arrays[step.array], { lane, offset, element } = touchesOf(step).find(({ stray }) => stray);
  if (!array) return "The address is in no array.";
  if (offset % step.size) return `Lane ${lane} wants ${step.size} bytes at ${element}, whose address is no multiple of ${step.size}.`;
  const length = counted(Math.floor((array.end - array.start) / (array.element_size || 1)), array.element_size ? "element" : "byte");
  return `Lane ${lane} wants ${element}${offset < array.start || offset + step.size > array.end ? `, and ${array.name} has ${length}` : ""}.`;
}

function memoryVerdict(step) {
  const array = trace.arrays[step.array], waste = wasteOf(step), { cost } = step, strays = lanesOf(step.stray).length;
  const verdict = (tone, headline, reason) => el(`p.verdict.${tone}`, null, el("b", null, headline), " ", reason);
  if (strays) return verdict("bad", `${counted(strays, "lane")} ${strays > 1 ? "go" : "goes"} astray.`, strayReason(step));
  if (!cost) {
    const most = Math.max(...[...groupBy(step.offsets, (offset) => offset).values()].map(({ length }) => length));
    return verdict(most > 1 ? "warn" : "good", most > 1 ? `Up to ${most} lanes update one element.` : "Each lane updates its own element.", "Atomics on one element take turns.");
  }
  if (array.shared && waste > 1)
    return verdict("warn", `Bank conflict: ${costText(step)}.`,
      "Shared memory has 32 banks, and word N lies in bank N % 32. A bank serves one word in each pass, so lanes that want different words of one bank take turns." +
        (array.columns && (array.columns * array.element_size) % PASS_BYTES === 0 ? ` Rows of ${array.columns + 1} would spread a column of ${array.name} over the banks.` : ""));
  if (array.shared)
    return verdict("good", "No bank conflict.", cost.needed > 1
      ? `A pass serves ${PASS_BYTES} bytes, so lanes that take ${step.size} bytes each need ${cost.needed} passes at least.`
      : "No bank has to serve two different words, so one pass does it.");
  const rule = "Global memory moves in sectors of 32 bytes, each drawn as a box.";
  if (waste === 1) return verdict("good", `Coalesced: ${counted(cost.taken, "sector")}.`, rule);
  const wanted = (new Set(step.offsets).size * step.size) / (cost.taken * SECTOR_BYTES);
  return verdict("warn", `Not coalesced: ${costText(step)}.`, `${rule} Only ${percent(wanted)} of what moves is wanted. ${strideAdvice(step)}`);
}

function memoryView(chosen) {
  const runsOf = groupBy(warpAt(chosen).steps.filter(isAccess), accessKey);
  const pickWarp = (warp, key) => {
    const same = isAccess(chosen) ? warpAt(warp).steps.filter((step) => isAccess(step) && accessKey(step) === accessKey(chosen)) : [];
    show("memory", same.length ? worstOf(same) : { block: warp.block, warp: warp.warp }, `select[name=${key}]`);
  };
  const controls = el("div.controls", null, warpPicker({ block: chosen.block, warp: chosen.warp }, pickWarp));
  if (!runsOf.size) return [controls, el("p.lead", null, `${capital(warpName(chosen))} touches no global or shared memory.`)];

  const step = isAccess(chosen) ? chosen : worstOf([...runsOf.values()].flat());
  const runs = runsOf.get(accessKey(step)), array = trace.arrays[step.array], touches = touchesOf(step);
  if (runs.length > 1)
    controls.append(el("label", null, "Time ", el("select", { name: "time", onchange: ({ target }) => show("memory", runs[target.value], "select[name=time]") },
      runs.map((each, i) => el("option", { value: i, selected: each === step }, `${i + 1} of ${runs.length}`)))));
  const choices = [...runsOf.values()].map(worstOf).map((worst) =>
    el(`button.chip.${worst.stray ? "bad" : wasteOf(worst) > 1 ? "warn" : ""}`,
      { type: "button", "aria-pressed": `${accessKey(worst) === accessKey(step)}`, onclick: () => show("memory", worst, ".chip[aria-pressed=true]") },
      `${lineName(worst.place)}: ${accessName(worst)}`));

  const readout = el("p.readout", { "aria-live": "polite" }, "Point at a lane or an element.");
  const point = (touch) => {
    for (const cell of view.querySelectorAll(".cell.chosen")) cell.classList.remove("chosen");
    for (const cell of view.querySelectorAll(`[data-lane="${touch.lane}"], [data-offset="${touch.offset}"]`)) cell.classList.add("chosen");
    const where = !array ? "" : array.shared ? `, in bank ${bankOf(touch)}` : `, in sector ${Math.floor(touch.offset / SECTOR_BYTES)}`;
    readout.replaceChildren(`Lane ${touch.lane}, ${threadName({ block: step.block, thread: step.warp * LANES + touch.lane })}, ${VERBS[step.kind]} `,
      el("code", null, touchText(step, touch)), touch.stray ? "." : `${where}.`);
  };
  const view = el("div.access", null, quote(step.place), memoryVerdict(step), array && (array.shared ? bankPicture : sectorPicture)(step, touches, point),
    readout, el("h3", null, `Each lane's element${array ? ` of ${arrayName(array)}` : ""}, and its value`), laneTable(step, point));
  return [controls, el("div.chips", null, choices), view];
}
