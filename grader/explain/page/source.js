// The source, with what each line cost and what was found on it, and its PTX.

const LEAST_FOLDED_LINES = 12;

const placeKey = (place) => `${place?.line} ${place?.file}`;

// PTX instructions by line of the source. What was inlined from a library belongs to the line that called it.
function ptxByLine() {
  const files = new Map(), callers = new Map(), lines = new Map();
  for (const [, number, path] of run.ptx.matchAll(/^\s*\.file\s+(\d+)\s+"([^"]*)"/gm))
    files.set(number, run.files.find(({ name }) => path === name || path.endsWith("/" + name))?.name);
  let key = null;
  for (const text of run.ptx.split("\n")) {
    const location = text.match(/^\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?/);
    if (location) {
      const [, here, file, line, caller] = location;
      key = files.get(file) ? placeKey({ file: files.get(file), line }) : callers.get(caller);
      callers.set(here, key);
    } else if (key && /^\s*[^\s./{}]/.test(text)) {
      lines.set(key, (lines.get(key) ?? "") + text.trim() + "\n");
    }
  }
  return lines;
}

const findingRemark = (finding) =>
  el(`div.remark.${finding.advice ? "mild" : ""}`, null, el("b", null, finding.kind), " ", el("span.text", null, finding.message));

function estimateSentence({ microseconds, launches, bound_by }) {
  const time = microseconds < 1000 ? `${rounded(microseconds, 2)} µs` : `${rounded(microseconds / 1000, 2)} ms`;
  return `On the ${run.gpu}, ${launch.kernel} would take an estimated ${time}${launches > 1 ? ` over its ${figure(launches)} launches` : ""}, bound by ${bound_by}. `;
}

// Long stretches that the kernel never reaches, such as the host's code, are folded away.
function folded(rows) {
  const isNear = (i) => rows.slice(Math.max(0, i - LINES_AROUND), i + LINES_AROUND + 1).some((row) => row.matches(".ran, .found"));
  const parts = [];
  for (const [i, row] of rows.entries()) {
    if (parts.at(-1)?.isNear !== isNear(i)) parts.push({ isNear: isNear(i), rows: [] });
    parts.at(-1).rows.push(row);
  }
  return parts.map((part) => (part.isNear || parts.length === 1 || part.rows.length < LEAST_FOLDED_LINES ? part.rows
    : el("details.fold", null, el("summary", null, `Lines ${part.rows[0].dataset.line} to ${part.rows.at(-1).dataset.line}`), part.rows)));
}

function sourceView() {
  const ptx = ptxByLine();
  const sites = new Map(Object.values(trace.sites).map((site) => [placeKey(site.place), site]));
  const times = new Map(run.line_times.map(({ place, share }) => [placeKey(place), share]));
  const instructions = [...sites.values()].reduce((sum, site) => sum + site.instructions, 0);
  const shareOf = (key) => (times.size ? times.get(key) : sites.has(key) ? sites.get(key).instructions / instructions : undefined);

  const greatest = Math.max(...[...sites.keys(), ...times.keys()].map((key) => shareOf(key) ?? 0));
  const unshared = 1 - run.line_times.reduce((sum, { share }) => sum + share, 0);

  const row = (file, text, line) => {
    const place = { file, line }, key = placeKey(place), site = sites.get(key), share = shareOf(key);
    const findings = run.findings.filter((finding) => samePlace(finding.place, place));
    const isOther = run.findings.some((finding) => samePlace(finding.other, place));
    const code = ptx.has(key) && el("pre.quote", { hidden: true }, ptx.get(key));
    const toggle = ({ target }) => target.setAttribute("aria-expanded", !(code.hidden = !code.hidden));
    const lanes = site && Math.round(site.lane_instructions / site.instructions);
    return el(`div.line.${findings.length || isOther ? "found" : site ? "ran" : ""}`, { "data-line": line },
      el("span.share", { style: `--share: ${share ? (100 * share) / greatest : 0}%` }, share > 0 && percent(share)),
      el("span.lane-count", { title: site && `${lanes} of a warp's 32 lanes run this line, on average` }, site && lanes < LANES && `${lanes}/32`),
      el("span.number", null, line), el("code", null, text),
      code && el("button.link", { type: "button", "aria-expanded": "false", "aria-label": `PTX of line ${line}`, onclick: toggle }, "PTX"),
      el("div.under", null, findings.map(findingRemark),
        site?.divergent > 0 && el("p.diverges", null, `↳ A warp's lanes go different ways here, ${site.divergent === 1 ? "once" : counted(site.divergent, "time")}.`),
        wastefulAccesses.filter((step) => samePlace(step.place, place)).map((step) =>
          el("p.notice", null, `The ${accessName(step)} takes ${costText(step)}. `, link("See why", () => show("memory", step)))),
        code));
  };

  return [
    el("p.lead", null, run.estimate && estimateSentence(run.estimate),
      times.size ? `The bars give each line's share of that time${unshared > 0.05 ? `; ${percent(unshared)} of it goes to starting the kernel and its blocks` : ""}.`
        : "The bars give each line's share of the instructions that ran."),
    run.files.map(({ name, lines }) => el("figure.listing", null, el("figcaption", null, name),
      el("div.line.faint", null, el("span.share", null, times.size ? "time" : "work"), el("span.lane-count", null, "lanes")),
      folded(lines.map((text, i) => row(name, text, i + 1))))),
    run.ptx && el("details", null, el("summary", null, "All of the kernel's PTX"), el("pre.quote", null, run.ptx)),
  ];
}
