// The marker's form. A submission's marks are its rows of the --adjust file. Those that differ from the page's own
// are a draft, which the browser keeps until a batch has applied it.
/* exported startMarking */

function startMarking(rows, describe, moveOn, open) {
  const element = (id) => document.getElementById(id);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const FIELDS = ["check", "points", "file", "line", "reason"];
  const markOf = (given) => Object.fromEntries(FIELDS.map((field) => [field, given[field] || ""]));
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const rubrics = new Map(
    [...element("rubrics").children].map((rubric) => [
      rubric.dataset.name,
      { points: rubric.dataset.points, checks: [...rubric.children].map((check) => check.dataset) },
    ]),
  );
  const rubricOf = (row) => rubrics.get(describe(row).exercise);
  const applied = (row) => [...row.querySelectorAll("data")].map((mark) => markOf(mark.dataset));
  const keyOf = (row) => JSON.stringify([location.pathname, describe(row).student, describe(row).exercise]);
  const drafts = new Map();
  const marksOf = (row) => (drafts.has(row) ? drafts.get(row).marks : applied(row));
  const unsaved = () => [...drafts.values()].filter((draft) => !draft.saved).length;
  let isKept = true;
  let openRow = null;

  function store(row, draft) {
    if (draft) drafts.set(row, draft);
    else drafts.delete(row);
    row.classList.toggle("edited", Boolean(draft));
    try {
      if (draft) localStorage.setItem(keyOf(row), JSON.stringify(draft));
      else localStorage.removeItem(keyOf(row));
    } catch (error) {
      isKept = false;
    }
  }

  // A saved draft has been applied once the page's own marks have changed.
  function restore() {
    try {
      const stored = new Map(Object.entries(localStorage));
      for (const row of stored.size ? rows : []) {
        const draft = JSON.parse(stored.get(keyOf(row)) || "null");
        if (!draft) continue;
        const isDone = same(draft.marks, applied(row)) || (draft.saved && !same(draft.base, applied(row)));
        store(row, isDone ? null : draft);
      }
    } catch (error) {
      isKept = false;
    }
    showState();
  }

  function showState() {
    for (const button of document.querySelectorAll(".save")) {
      button.textContent = unsaved() ? `Save marks (${unsaved()} unsaved)` : "Save marks";
      button.classList.toggle("due", unsaved() > 0);
    }
  }

  function mostFor(row, check) {
    const rubric = rubricOf(row);
    return Number((rubric.checks.find(({ name }) => name === check) || rubric).points);
  }

  function faultOf(row, { check, points }) {
    if (/^(|[+-]\d*[.,]?\d+ ?%?)$/.test(points) || (!check && /^ex$/i.test(points))) return "";
    if (!/^\d*[.,]?\d+ ?%?$/.test(points)) return `“${points}” is not a number of points.`;
    const most = points.endsWith("%") ? 100 : mostFor(row, check);
    return parseFloat(points.replace(",", ".")) > most ? `${points} is more than the most there is, ${most}.` : "";
  }

  function readForm() {
    const marks = [];
    let fault = "";
    for (const field of element("fields").children) {
      const [points, reason] = field.querySelectorAll("input");
      const mark = markOf({ ...field.dataset, points: points.value.trim(), reason: reason.value.trim() });
      points.setCustomValidity(faultOf(openRow, mark));
      fault = fault || points.validationMessage;
      marks.push(mark);
    }
    for (const comment of element("sources").querySelectorAll(".comment"))
      marks.push(markOf({ ...comment.dataset, reason: comment.value.trim() }));
    element("fault").textContent = fault;
    return marks.filter((mark) => mark.points || mark.reason);
  }

  function noteEdit() {
    const [marks, base] = [readForm(), applied(openRow)];
    const wasSaved = drafts.has(openRow) && drafts.get(openRow).wasSaved; // then undoing it needs saving too
    store(openRow, wasSaved || !same(marks, base) ? { marks, base, saved: false, wasSaved } : null);
    showState();
  }

  function addField(mark) {
    const subject = mark.line ? `Line ${mark.line} ${mark.file}` : mark.check || "The whole score";
    const field = make("div", { className: "field" });
    const title = make("span", { textContent: subject });
    Object.assign(field.dataset, { check: mark.check, file: mark.file, line: mark.line });
    title.append(make("span", { className: "faint", textContent: ` of ${mostFor(openRow, mark.check)}` }));
    field.append(
      title,
      make("input", { value: mark.points, placeholder: "Points", ariaLabel: `Points for ${subject}` }),
      make("input", { value: mark.reason, placeholder: "Comment", ariaLabel: `Comment on ${subject}`, maxLength: 600 }),
    );
    element("fields").append(field);
    return field;
  }

  const fileOf = (item) => item.parentElement.previousElementSibling.textContent;
  const findLine = (file, line) =>
    [...element("sources").querySelectorAll(".source > li")].find(
      (item) => item.value === Number(line) && (!file || fileOf(item) === file),
    );

  function addComment(item, reason) {
    const comment = make("input", {
      className: "comment",
      value: reason,
      placeholder: `Comment on line ${item.value}`,
      maxLength: 600,
    });
    Object.assign(comment.dataset, { file: fileOf(item), line: item.value });
    item.append(comment);
    return comment;
  }

  const commentOn = (item) => (item.querySelector(".comment") || addComment(item, "")).focus();

  function show(row) {
    openRow = row;
    const marks = [...marksOf(row)];
    const { checks } = rubricOf(row);
    element("fields").replaceChildren();
    for (const check of [...checks.filter(({ manual }) => manual).map(({ name }) => name), ""]) {
      const at = marks.findIndex((mark) => mark.check === check && !mark.line);
      addField(at < 0 ? markOf({ check }) : marks.splice(at, 1)[0]);
    }
    for (const mark of marks) {
      const item = mark.line && !mark.points && !mark.check && findLine(mark.file, mark.line);
      if (item) addComment(item, mark.reason);
      else addField(mark);
    }
    const others = checks.filter(({ manual }) => !manual).map(({ name }) => new Option(name, name));
    element("other").replaceChildren(new Option("Mark another check…", ""), ...others);
    readForm();
  }

  // An apostrophe keeps a spreadsheet from taking text for a formula, and batch takes it off again.
  const asText = (text) => text.replace(/^(?=[=+\-@#`])/, "'");
  const csvLine = (cells) => `${cells.map((cell) => `"${cell.replace(/"/g, '""')}"`).join(",")}\r\n`;

  function save() {
    const faulty = [...drafts.keys()].find((row) => marksOf(row).some((mark) => faultOf(row, mark)));
    if (faulty) return open(faulty);
    const lines = [csvLine(["student", "exercise", ...FIELDS])];
    for (const row of rows) {
      const { student, exercise } = describe(row);
      const name = asText(student).replace(/;(?= *[=+\-@])/g, ";'");
      for (const { check, points, file, line, reason } of marksOf(row))
        lines.push(csvLine([name, exercise, asText(check), points, asText(file), line, asText(reason)]));
    }
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    make("a", { href, download: "marks.csv" }).click();
    for (const [row, draft] of drafts) store(row, { ...draft, base: applied(row), saved: true, wasSaved: true });
    return showState();
  }

  const focus = () => element("fields").querySelector("input").select();
  const lacksMarks = (row) =>
    row.dataset.status === "ungraded" &&
    rubricOf(row).checks.some(({ name, manual }) => manual && !marksOf(row).some((mark) => mark.check === name && mark.points));

  function onEnter(input) {
    const inputs = [...element("fields").querySelectorAll("input")];
    const item = input === element("line") && findLine("", input.value);
    if (item) {
      input.value = "";
      commentOn(item);
    } else if (!inputs.includes(input)) {
      element("close").focus({ preventScroll: true });
    } else if (input.validity.valid && input !== inputs[inputs.length - 1]) {
      inputs[inputs.indexOf(input) + 1].select();
    } else if (!element("fault").textContent && moveOn(() => true)) {
      focus();
    }
  }

  function onKey(event) {
    const isTyping = event.target.matches("input, select");
    const key = event.key.toLowerCase();
    const isPlain = element("detail").open && !event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing;
    if (key === "s" && (event.ctrlKey || event.metaKey)) save();
    else if (isPlain && key === "enter" && event.target.matches("input")) onEnter(event.target);
    else if (isPlain && key === "escape" && isTyping) element("close").focus({ preventScroll: true });
    else if (isPlain && !isTyping && key === "m") focus();
    else if (isPlain && !isTyping && key === "l") element("line").focus();
    else if (isPlain && !isTyping && key === "u") moveOn(lacksMarks) && focus();
    else return;
    event.preventDefault();
  }

  for (const id of ["fields", "sources"]) element(id).addEventListener("input", noteEdit);
  for (const button of document.querySelectorAll(".save")) button.addEventListener("click", save);
  element("other").addEventListener("change", ({ target }) => {
    const field = [...element("fields").children].find(({ dataset }) => dataset.check === target.value);
    (field || addField(markOf({ check: target.value }))).querySelector("input").focus();
    target.value = "";
  });
  element("sources").addEventListener("click", ({ target }) => {
    if (target.matches(".source > li") && getSelection().isCollapsed) commentOn(target);
  });
  document.addEventListener("keydown", onKey);
  window.addEventListener("storage", ({ key, newValue }) => {
    const row = rows.find((each) => keyOf(each) === key);
    if (row) store(row, JSON.parse(newValue));
    showState();
  });
  window.addEventListener("beforeunload", (event) => !isKept && unsaved() && event.preventDefault());
  restore();
  return show;
}
