// One load or store of one warp: which lane touches which element, and in which sector or bank it lies.

const MOST_WIDE_BANKS = 2;

// A cell for some bytes of memory, which names the lanes that touch them.
function memoryCell(step, touches, point, isWide) {
  const lanes = touches.length > 1 ? `×${touches.length}` : touches[0].lane;
  const label = !isWide ? lanes : `${touches.length > 1 ? `${touches.length} lanes` : `lane ${lanes}`}: ${touches[0].element}`;
  const title = `${touches[0].element}: ${touches.length > 1 ? "lanes" : "lane"} ${touches.map(({ lane }) => lane).join(", ")}`;
  return el(`button.cell.${touches[0].stray ? "wrong" : step.kind}`,
    { ...pointing(() => point(touches[0])), "data-offset": touches[0].offset, title, "aria-label": title }, label);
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
    return el("div.sector", null, el("div", null, cells), el("small", null, `from ${array.name}${subscript(array, start, step.size)}`));
  });
  const picture = arrowKeys(el("div.sectors", null, boxes));
  return [picture, legend([step.kind, "an element, with the lane that touches it"], picture.querySelector(".idle") && ["idle", "moved too, but not wanted"],
    step.stray > 0 && ["wrong", "not allowed"])];
}

function bankPicture(step, touches, point) {
  const words = groupBy([...touches].sort((a, b) => a.offset - b.offset), ({ offset }) => Math.floor(offset / BANK_BYTES));
  const banks = groupBy([...words], ([word]) => ((word % LANES) + LANES) % LANES);
  const isWide = banks.size <= MOST_WIDE_BANKS;
  const columns = range(LANES).map((bank) =>
    el(`div.bank.${isWide && banks.has(bank) ? "wide" : ""}.${step.conflicts && banks.get(bank)?.length > 1 ? "conflict" : ""}`, { "data-bank": bank },
      el("small", null, isWide && banks.has(bank) ? `bank ${bank}` : bank),
      banks.get(bank)?.map(([, inside]) => memoryCell(step, inside, point, isWide)) ?? el("span.cell.off")));
  return el("figure", null, el("figcaption", null, "The 32 banks. Under each are the words that it must serve, with the lane that wants each."),
    arrowKeys(el("div.banks", null, columns)));
}

function memoryVerdict(step) {
  const array = trace.arrays[step.array], waste = wasteOf(step), { cost } = step, strays = lanesOf(step.stray).length;
  const verdict = (tone, headline, reason) => el(`p.verdict.${tone}`, null, el("b", null, headline), " ", reason);
  if (strays)
    return verdict("bad", `${counted(strays, "lane")} ${strays > 1 ? "go" : "goes"} astray.`,
      array ? `${array.name} has ${counted(Math.floor((array.end - array.start) / elementSize(array, step.size)), "element")}.` : "The address is in no array.");
  if (!cost) {
    const most = Math.max(...[...groupBy(step.offsets, (offset) => offset).values()].map(({ length }) => length));
    return verdict(most > 1 ? "warn" : "good", most > 1 ? `Up to ${most} lanes update one element.` : "Each lane updates its own element.", "Atomics on one element take turns.");
  }
  if (array.shared && waste > 1)
    return verdict("warn", `Bank conflict: ${costText(step)}.`,
      "Shared memory has 32 banks, and word N lies in bank N % 32. A bank serves one word at a time, so the tallest column sets the time." +
        (array.columns && array.columns % LANES === 0 ? ` Rows of ${array.columns + 1} would spread a column of ${array.name} over the banks.` : ""));
  if (array.shared) return verdict("good", "No bank conflict.", "No bank has to serve two different words at once.");
  const rule = "Global memory moves in sectors of 32 bytes, each drawn as a box.";
  if (waste === 1) return verdict("good", `Coalesced: ${counted(cost.taken, "sector")}.`, rule);
  const wanted = (new Set(step.offsets).size * step.size) / (cost.taken * SECTOR_BYTES);
  return verdict("warn", `Not coalesced: ${costText(step)}.`, `${rule} Only ${percent(wanted)} of what moves is wanted. Neighbouring lanes should touch neighbouring elements.`);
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
    const where = !array ? "" : array.shared ? `, in bank ${Math.floor(touch.offset / BANK_BYTES) % LANES}` : `, in sector ${Math.floor(touch.offset / SECTOR_BYTES)}`;
    readout.replaceChildren(`Lane ${touch.lane}, ${threadName({ block: step.block, thread: step.warp * LANES + touch.lane })}, ${VERBS[step.kind]} `,
      el("code", null, touchText(step, touch)), touch.stray ? "." : `${where}.`);
  };
  const view = el("div.access", null, quote(step.place), memoryVerdict(step), array && (array.shared ? bankPicture : sectorPicture)(step, touches, point),
    readout, el("h3", null, `Each lane's element${array ? ` of ${arrayName(array)}` : ""}, and its value`), laneTable(step, point));
  return [controls, el("div.chips", null, choices), view];
}
